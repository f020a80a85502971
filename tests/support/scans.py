"""Generate a folder of receipts that look scanned, each with its gold beside it, and their schema.

python -m tests.support.scans FOLDER [COUNT]
"""

import json
import sys
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFilter, ImageFont

SHOPS = ["Harbour Books", "Maple Bakery", "Northside Tools", "Green Valley Market", "City Pharmacy", "Blue Door Cafe"]
SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "date": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "date", "total"],
}


def scan(gold, random):
    page = Image.new("L", (900, 440), 244)
    lines = [gold["shop"], f"Date: {gold['date']}", f"Total: {gold['total']:.2f}", "Thank you for your visit"]
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((70, 50 + 85 * number), line, 30, ImageFont.load_default(44 if number else 56))
    page = page.rotate(random.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=244)
    grain = Image.frombytes("L", page.size, random.randbytes(page.width * page.height))
    return Image.blend(page.filter(ImageFilter.GaussianBlur(0.8)), grain, 0.08)


def write_scans(folder, count=6):
    """The documents are PNG, JPEG and PDF files in turn. The schema is receipt.json, beside the folder."""
    random = Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        date = f"2025-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
        gold = {"shop": SHOPS[number % len(SHOPS)], "date": date, "total": random.randint(300, 20000) / 100}
        scan(gold, random).save(folder / f"receipt-{number + 1}.{('png', 'jpg', 'pdf')[number % 3]}")
        (folder / f"receipt-{number + 1}.json").write_text(json.dumps(gold))
    (folder.parent / "receipt.json").write_text(json.dumps(SCHEMA))
    return folder


if __name__ == "__main__":
    write_scans(Path(sys.argv[1]), *map(int, sys.argv[2:]))
