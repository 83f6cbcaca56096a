"""`earmark user`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from earmark.cli.common import open_installation, remark

if TYPE_CHECKING:
    from earmark.services.accounts.experimenters import User
    from earmark.services.core.context import Context

app = typer.Typer(name="user", no_args_is_help=True, help="Add and manage experimenters' accounts.")
Name = Annotated[str, Argument(help="Such as anna, or anna@example.org.")]
Ask = Annotated[
    bool,
    Option("--ask-password", help="Read a password from the terminal or standard input, and print no link."),
]


@app.command()
def add(name: Name, ask: Ask = False) -> None:
    """Add an experimenter, and print a link at which they choose their password."""
    from earmark.services.accounts import experimenters

    context = open_installation()
    user = experimenters.add(context, name, _read_password() if ask else None)
    remark(f"Added {user.name}.")
    _invite(context, user)


@app.command("list")
def list_users() -> None:
    """Print the experimenters as CSV."""
    from earmark.services.accounts import experimenters

    found = experimenters.list_all(open_installation())
    print("name,experiments,password")
    for user, owned in found:
        print(user.name, owned, "yes" if user.has_password else "no", sep=",")


@app.command()
def reset(name: Name, ask: Ask = False) -> None:
    """End their password, sessions and tokens, and print a link at which they choose a new password."""
    from earmark.services.accounts import experimenters

    context = open_installation()
    user = experimenters.reset(context, name, _read_password() if ask else None)
    remark(f"The old password, sessions and tokens of {user.name} no longer work.")
    if user.is_first:
        remark(
            "EARMARK_TOKEN, where it is set, works until you change it. A token file is renewed by `serve`."
        )
    _invite(context, user)


@app.command()
def remove(
    name: Name,
    give_to: Annotated[
        str | None, Option(metavar="NAME", help="Who gets their experiments and models. Default: admin.")
    ] = None,
) -> None:
    """Remove an experimenter. Their experiments and models are kept."""
    from earmark.services.accounts import experimenters

    heir = experimenters.remove(open_installation(), name, give_to)
    remark(f"Removed {name}. Their experiments and models now belong to {heir.name}.")


@app.command()
def link(name: Name) -> None:
    """Print a link that signs them in once, within an hour."""
    from earmark.services.accounts import experimenters

    context = open_installation()
    _print_link(context, experimenters.new_link(context, experimenters.find(context, name), "link"))


@app.command()
def token(
    name: Name, label: Annotated[str, Option(help="Shown on their account page.")] = "From the command line"
) -> None:
    """Print a new API token of theirs."""
    from earmark.services.accounts import api_tokens, experimenters

    context = open_installation()
    print(api_tokens.create(context, experimenters.find(context, name).id, label).token)


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _invite(context: "Context", user: "User") -> None:
    from earmark.services.accounts import experimenters

    if not user.has_password:
        remark("Send them this link. It works once, within a week.")
        _print_link(context, experimenters.new_link(context, user, "invitation"))


def _print_link(context: "Context", url: str) -> None:
    if context.settings.link_advice:
        remark(context.settings.link_advice)
    print(url)
