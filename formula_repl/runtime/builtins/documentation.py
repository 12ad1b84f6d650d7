"""The examples in a builtin's docstring: code after `> `, then what it prints."""

from typing import NamedTuple


class Documentation(NamedTuple):
    text: str
    # As typed at a prompt, with the output.
    example: str

    @classmethod
    def of(cls, docstring: str) -> "Documentation":
        text, marker, rest = docstring.partition("\n> ")
        return cls(text.strip(), (marker + rest).strip("\n"))

    @property
    def code(self) -> str:
        return "\n".join(line[2:] for line in self.example.splitlines() if _is_code(line))

    @property
    def output(self) -> str:
        return "\n".join(line for line in self.example.splitlines() if not _is_code(line))


def _is_code(line: str) -> bool:
    return line.startswith(("> ", "+ "))
