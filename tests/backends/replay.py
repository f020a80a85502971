"""Each engine as a server drives it, token by token, with no use of our own table."""

import json
from functools import cache

BYTES = [bytes([byte]) for byte in range(256)]


def llguidance(schema, text):
    import llguidance

    class Tokens:
        tokens, eos_token_id, bos_token_id = [*BYTES, b"</s>"], 256, None

        def __call__(self, data):
            return list(data)

    tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Tokens()))
    matcher = llguidance.LLMatcher(tokenizer, llguidance.grammar_from("json_schema", json.dumps(schema)), log_level=0)
    return all(matcher.compute_logit_bias()[token] and matcher.consume_token(token) for token in [*text.encode(), 256])


@cache
def _index(schema):
    from outlines_core import Index, Vocabulary
    from outlines_core.json_schema import build_regex_from_schema

    # The line end keeps the index from stopping at the first complete number, which depends on the vocabulary.
    pattern = f"(?:{build_regex_from_schema(schema)})\n"
    return Index(pattern, Vocabulary(256, {token: [token[0]] for token in BYTES}))


def outlines(schema, text):
    index = _index(json.dumps(schema))
    state = index.get_initial_state()
    for token in f"{text}\n".encode():
        if (state := index.get_next_state(state, token)) is None:
            return False
    return index.is_final_state(state)


def lm_format_enforcer(schema, text):
    from lmformatenforcer import JsonSchemaParser, LMFormatEnforcerException, TokenEnforcer, TokenEnforcerTokenizerData

    letters = sorted({*text, *'{}[]",: a'})
    end = len(letters)
    tokens = [(number, letter, True) for number, letter in enumerate(letters)]
    data = TokenEnforcerTokenizerData(tokens, lambda ids: "".join(letters[one] for one in ids), end, False, end + 1)
    JsonSchemaParser._Context.regex_parser_cache.clear()
    enforcer, ids = TokenEnforcer(data, JsonSchemaParser(schema)), [*map(letters.index, text), end]
    try:
        return all(enforcer.get_allowed_tokens(ids[:n]).is_token_allowed(ids[n]) for n in range(len(ids)))
    except LMFormatEnforcerException:
        return False


def xgrammar(schema, text):
    import xgrammar

    compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([]), max_threads=1)
    matcher = xgrammar.GrammarMatcher(compiler.compile_json_schema(schema), terminate_without_stop_token=True)
    return matcher.accept_string(text) and matcher.is_terminated()


ENGINES = {
    "llguidance": llguidance,
    "outlines": outlines,
    "lm-format-enforcer": lm_format_enforcer,
    "xgrammar": xgrammar,
}
