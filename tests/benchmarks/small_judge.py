"""SmolVLM-256M-Instruct as the judge, behind a loopback endpoint: a right and a wrong picture in each format.

python -m tests.benchmarks.small_judge
"""

import base64
import io
import json
from random import Random

import torch
import transformers
from PIL import Image

from structbench import score_many
from structbench.scoring.core.vision import VISUAL_FORMATS
from structbench.visual import open_vision
from structbench_builders.generators.pictures import picture_task
from tests.support.api import Api, ok

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def load_model():
    processor = transformers.AutoProcessor.from_pretrained(MODEL, size={"longest_edge": 1024})
    model = transformers.AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32)

    def reply(body):
        text, picture = body["messages"][0]["content"]
        image = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2]))).convert("RGB")
        chat = [{"role": "user", "content": [text, {"type": "image"}]}]
        prompt = processor.apply_chat_template(chat, add_generation_prompt=True)
        inputs = processor(text=prompt, images=[image], return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=60, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        said = processor.decode(tokens, skip_special_tokens=True)
        print(f"    the judge said {said!r}")
        return ok(said)

    return reply


def main():
    with Api() as api, open_vision(MODEL, judge_base_url=api.base_url) as vision:
        api.reply = load_model()
        for number, language in enumerate(VISUAL_FORMATS):
            task, other = (picture_task(Random(seed + number), number) for seed in (0, 100))
            for label, answered in (("right", task), ("wrong", other)):
                row = {"task_type": task.task_type, "gold": task.gold}
                (result,) = score_many([json.loads(answered.gold)["example"]], [row], "strict", vision=vision)
                print(f"{language:10} {label} picture: {result.reason} {result.value}", flush=True)


if __name__ == "__main__":
    main()
