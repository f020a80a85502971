"""A tiny language model with random weights, which needs no download."""

import pytest


def tiny_model(folder):
    pytest.importorskip("torch", reason="needs the local extra")
    transformers = pytest.importorskip("transformers", reason="needs the local extra")
    import tokenizers

    alphabet = ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    by_byte = tokenizers.Tokenizer(tokenizers.models.BPE({token: number for number, token in enumerate(alphabet)}, []))
    by_byte.pre_tokenizer, by_byte.decoder = tokenizers.pre_tokenizers.ByteLevel(), tokenizers.decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=by_byte, eos_token="<end>", pad_token="<end>")
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
    transformers.set_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(alphabet), hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2,
        max_position_embeddings=8192, bos_token_id=0, eos_token_id=0, pad_token_id=0,
    )  # fmt: skip
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
