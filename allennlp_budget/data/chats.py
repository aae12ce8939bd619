"""A chat, as OpenAI's fine-tuning files and ShareGPT's write one: a list of turns with roles."""

from typing import Any

USER, ASSISTANT = ROLES = "user", "assistant"
_ROLE_OF = {"user": USER, "human": USER} | dict.fromkeys([ASSISTANT, "gpt", "model"], ASSISTANT)


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(turns_of(value, USER))


def turns_of(chat: list[Any], role: str) -> list[Any]:
    """Give the content of each turn that has this role."""
    return [
        turn.get("content", turn.get("value"))
        for turn in chat
        if isinstance(turn, dict) and _ROLE_OF.get(str(turn.get("role", turn.get("from")))) == role
    ]


def last_turn(chat: list[Any], role: str) -> Any:
    """Give its text, or None if there is none. Earlier turns are usually a prompt's examples."""
    content = (turns_of(chat, role) or [None])[-1]
    if not isinstance(content, list):
        return content
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
