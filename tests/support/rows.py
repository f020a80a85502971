"""Small rows for tests."""

import json


def row(task_type, schema=None, gold=None, **columns):
    as_text = {
        name: None if value is None else json.dumps(value) for name, value in (("schema", schema), ("gold", gold))
    }
    return {"id": "r", "prompt": "", "task_type": task_type, **as_text, **columns}


def text_row(language, *paths, **gold):
    return row("structeval_text", gold={"input": "text", "format": language, "paths": list(paths), **gold})


def visual_row(language, keywords=("red",), questions=("Is it red?",), **columns):
    pairs = [{"question": question, "answer": "Yes"} for question in questions]
    gold = {"input": "text", "format": language, "keywords": list(keywords), "questions": pairs}
    return row("structeval_visual", gold=gold, **columns)


def marked(code):
    return f"<|BEGIN_CODE|>\n{code}\n<|END_CODE|>"


A_INTEGER = row("jsonschema", {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]})
