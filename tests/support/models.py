"""Tiny models with random weights, which need no download."""

import pytest


def _parts(*special):
    """transformers, a tokenizer of bytes, and the settings of a language model for it."""
    pytest.importorskip("torch", reason="needs the local extra")
    transformers = pytest.importorskip("transformers", reason="needs the local extra")
    import tokenizers

    alphabet = ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    by_byte = tokenizers.Tokenizer(tokenizers.models.BPE({token: number for number, token in enumerate(alphabet)}, []))
    by_byte.pre_tokenizer, by_byte.decoder = tokenizers.pre_tokenizers.ByteLevel(), tokenizers.decoders.ByteLevel()
    by_byte.add_special_tokens(list(special))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=by_byte, eos_token="<end>", pad_token="<end>")
    transformers.set_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2,
        max_position_embeddings=8192, bos_token_id=0, eos_token_id=0, pad_token_id=0,
    )  # fmt: skip
    return transformers, tokenizer, config


def tiny_tokenizer(adds_bos=False):
    """Its chat template begins with a BOS token, which it may add to any text too, as Llama's and Gemma's do."""
    _, tokenizer, _ = _parts("<s>")
    import tokenizers

    tokenizer.bos_token = "<s>"
    tokenizer.chat_template = "{{ bos_token }}{% for message in messages %}{{ message.content }}\n{% endfor %}"
    if adds_bos:
        special = [("<s>", tokenizer.bos_token_id)]
        tokenizer.backend_tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", None, special)
    return tokenizer


def tiny_model(folder):
    transformers, tokenizer, config = _parts()
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def tiny_vision_model(folder):
    """Of SmolVLM's architecture. Its weights are large, so that what it says depends on all that it is given."""
    transformers, tokenizer, text = _parts("<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>")
    text.initializer_range = 1.0
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Idefics3Config(
        vision_config=vision | {"image_size": 32, "patch_size": 8, "initializer_range": 1.0},
        text_config=text.to_dict(),
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
        scale_factor=2,
    )
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    parts = "{% for part in message.content %}{{ part.text or '<image>' }}{% endfor %}"
    template = "{% for message in messages %}{{ message.role }}: " + parts + ";{% endfor %}"
    pictures = transformers.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    transformers.Idefics3Processor(pictures, tokenizer, image_seq_len=4, chat_template=template).save_pretrained(folder)
    return folder
