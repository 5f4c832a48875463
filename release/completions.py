"""A program's completions for bash and zsh."""

import re
import shlex

from release.usage import Command, Term

_BASH = """\
# Generated from `{program} --help`.
{function}() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}}
    local options commands valued
    case ${{COMP_WORDS[1]}} in
{cases}
    esac
    COMPREPLY=()
    if [[ " $valued " == *" $before "* ]]; then
        return
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
    elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
    fi
}}
complete -o default -F {function} {program}
"""


def bash(program: Command) -> str:
    """For one level of commands. passctl has more, and makes its own script."""
    cases = []
    for command in *program.commands, program:
        lists = {
            "options": [name for option in command.options for name in option.names],
            "commands": [below.words[-1] for below in command.commands],
            "valued": [name for it in command.options if it.needs_value for name in it.names],
        }
        values = " ".join(f"{name}={shlex.quote(' '.join(it))}" for name, it in lists.items())
        cases.append(f"    {'*' if command is program else command.words[-1]}) {values} ;;")
    return _BASH.format(program=program.name, function=_function(program), cases="\n".join(cases))


def zsh(program: Command) -> str:
    lines = [f"#compdef {program.name}", f"# Generated from `{program.name} --help`."]
    for command in program.family():
        specs = [_spec(name, option) for option in command.options for name in option.names]
        lines += ["", f"{_function(command)}() {{"]
        lines.append("    local curcontext=$curcontext state state_descr line")
        specs += ["1: :->command", "*:: :->rest"] if command.commands else ["*:file:_files"]
        lines.append(" \\\n        ".join(["    _arguments -C", *map(shlex.quote, specs)]))
        if command.commands:
            lines += _dispatch(command)
        lines.append("}")
    return "\n".join([*lines, "", f'{_function(program)} "$@"', ""])


def _dispatch(command: Command) -> list[str]:
    described = shlex.join(f"{below.words[-1]}:{below.text}" for below in command.commands)
    return [
        f"    local -a choices=({described})",
        "    case $state:$words[1] in",
        "    command:*) _describe command choices ;;",
        *(f"    rest:{below.words[-1]}) {_function(below)} ;;" for below in command.commands),
        "    esac",
    ]


def _spec(name: str, option: Term) -> str:
    text, value = (re.sub(r"[][:\\]", r"\\\g<0>", it) for it in (option.text, option.value))
    if not option.needs_value:
        return f"*{name}[{text}]"
    action = "_net_interfaces" if option.value in ("IF", "INTERFACE") else "_files"
    return f"*{name}{'=' if name.startswith('--') else '+'}[{text}]:{value}:{action}"


def _function(command: Command) -> str:
    return "_" + re.sub(r"\W", "_", command.name)
