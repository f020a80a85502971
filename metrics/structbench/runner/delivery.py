"""Put a request's pictures and PDFs into it as it is sent, in a form that the model takes, and drop them after."""

import json
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from ..data.attachments import Attachment, Message, Part, attachments_in, inlined, replaced
from ..data.media import PDF
from ..errors import InputError
from ..providers.apis.api import Api
from ..providers.completion import Body, Completion
from ..providers.endpoint import Endpoint
from ..providers.faults import ApiError, part_types
from ..providers.local import LocalModel

# Among a run's adapted settings, this says that its PDFs went as pictures.
AS_PICTURES = "pdf"
# For chat completions. Anthropic's endpoint for them drops what it does not take, without an error.
_TAKES_PDFS = {"api.openai.com": True, "api.anthropic.com": False}
# Text has between so many bytes to a token, and a chat template adds up to so many tokens.
_DENSEST, _LOOSEST, _TEMPLATE = 2, 6, 100
# The tokens of a picture.
_SMALLEST_PICTURE, _LARGEST_PICTURE = 50, 4000


def with_documents(body: Body, api: Api, pdf_as_pictures: bool = False) -> Body:
    """Raises AttachmentError if a file has changed or gone since the tasks were read."""
    return (
        body | {"messages": inlined(body["messages"], pdf_as_pictures, api.takes_picture)}
        if _attachments(body)
        else body
    )


def _stand_in(one: Attachment) -> list[Part]:
    words = f"<{one.name}: {one.media_type}{f', {one.pages} pages' if one.pages > 1 else ''}>"
    return [one.holding(f"data:{one.media_type};base64,{words}")]


def in_form_of(api: Api | None, body: Body) -> Body:
    """The request as the API gets it, but without reading any document. Raises InputError if the API cannot take it."""
    body = body | {"messages": replaced(body["messages"], _stand_in)} if _attachments(body) else body
    return api.translated(body) if api else body


def shown(api: Api | None, body: Body) -> Body:
    """For people to read: a few words stand for each document's bytes."""
    request: Body = json.loads(re.sub(r'"data:[\w/]+;base64,<', '"<', json.dumps(in_form_of(api, body))))
    return request


def _attachments(body: Body) -> list[Attachment]:
    return attachments_in(body.get("messages", ()))


def _text_size(body: Body) -> int:
    """In bytes, of all that the model may be told beside the documents."""
    told = [replaced(body["messages"], lambda _: []), body.get("tools"), body.get("response_format")]
    return len(b" ".join(json.dumps(told, ensure_ascii=False).replace("\\n", " ").encode(errors="replace").split()))


def _ask(endpoint: Endpoint, body: Body, pdf_as_pictures: bool) -> Completion:
    done = endpoint.chat(with_documents(body, endpoint.api, pdf_as_pictures))
    tokens, pages = done.reply.usage.prompt_tokens, sum(one.pages for one in _attachments(body))
    if pages and tokens and tokens < _text_size(body) / _LOOSEST + _SMALLEST_PICTURE * pages:
        endpoint.warn_once(
            f"{endpoint.base_url} counts too few prompt tokens to show that {body.get('model')} is given the documents. "
            "Check that the model takes pictures, and that its context is long enough."
        )
    return done


def _may_be_of_text_alone(body: Body, tokens: int | None) -> bool:
    """A count too low even for the text says nothing: a server may leave out the tokens that it had cached."""
    size, pictures = _text_size(body), sum(one.pages for one in _attachments(body) if one.media_type != PDF)
    return not tokens or size / _LOOSEST <= tokens <= size / _DENSEST + _TEMPLATE + _LARGEST_PICTURE * pictures


def chat(endpoint: Endpoint, body: Body) -> Completion:
    """A PDF goes as it is, until the server refuses one or seems to drop one. From then on, its pages go as pictures."""
    if not any(one.media_type == PDF for one in _attachments(body)):
        return _ask(endpoint, body, False)
    takes_pdfs = endpoint.api.takes_pdfs or _TAKES_PDFS.get(urlsplit(endpoint.base_url).hostname or "")
    cause = "takes no PDFs"
    if takes_pdfs is not False and AS_PICTURES not in endpoint.adapted:
        try:
            done = _ask(endpoint, body, False)
            if takes_pdfs or not _may_be_of_text_alone(body, done.reply.usage.prompt_tokens):
                return done
            cause = "may not have read a PDF, going by its count of prompt tokens"
        except ApiError as error:
            if error.blame != "file":
                raise
    done = _ask(endpoint, body, True)
    # Only now is it clear that the PDF was at fault, and not the rest of the request.
    endpoint.adapt(AS_PICTURES, f"{body.get('model')} {cause}, so it gets their pages as pictures.")
    return done


def _for_processor(messages: list[Message]) -> list[Message]:
    return replaced(messages, lambda one: [{"type": "image", "image": page} for page in one.pictures("PNG")])


def local_model(name: str, bodies: Sequence[Body]) -> LocalModel:
    """For these requests. Raises InputError, before any weights are loaded, if it cannot be given what they hold."""
    others = {kind for body in bodies for kind in part_types(replaced(body["messages"], lambda _: []))} - {"text"}
    if others:
        raise InputError(
            f"the messages have parts of the type {min(others)!r} that hold no picture or PDF of their own, and nothing is "
            "fetched for a local model; give the files' paths, or use a server"
        )
    return LocalModel(name, _for_processor if any(map(_attachments, bodies)) else None)
