"""Reading and running the console blocks of a page. CONTRIBUTING.md has the rules."""

import dataclasses
import re

from harness import ROOT, call

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "analysis/README.md", *sorted(ROOT.glob("docs/*.md"))]
FIGURES_VARY = "<!-- figures vary -->\n"
BLOCK = re.compile(rf"^({FIGURES_VARY})?```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class Step:
    command: str
    printed: str
    figures_vary: bool = False


def steps_of(page):
    steps = []
    blocks = BLOCK.findall(page)
    assert len(blocks) == page.count("```console"), "a console block is indented or not closed"
    for mark, block in blocks:
        before, *parts = COMMAND.split(block)
        assert parts and not before, f"a console block must start with '$ ':\n{block}"
        steps += [Step(*pair, bool(mark)) for pair in zip(parts[::2], parts[1::2], strict=True)]
    return steps


def form_of(line):
    """The line without what a measurement decides."""
    line = re.sub(r"(?<![\w.])\d+(\.\d+)? [nµum]?s\b", "<time>", line)
    line = re.sub(r"(?<![\w.])\d+\.\d+(?!\w|\.\d)", "<figure>", line)
    return re.sub(" +", " ", line)


def is_printed(shown, output, figures_vary=False):
    def lines(text):
        return [form_of(line) if figures_vary else line.rstrip() for line in text.splitlines()]

    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in lines(output))))


def run(steps, env=None):
    """Runs them in one shell, and returns each one's output and exit code."""
    # The subshell keeps the exit code for an `echo $?` that follows.
    ending = r"""code=$?; printf '\0%s\0' $code; (exit $code)"""
    script = "".join(f"{step.command}\n{ending}\n" for step in steps)
    fields = call("bash", "-c", f"exec 2>&1\n{script}", env=env, code=None).stdout.split("\0")
    assert len(fields) == 2 * len(steps) + 1, f"the shell ended early:\n{fields[-1]}"
    return [(output, int(code)) for output, code in zip(fields[:-1:2], fields[1::2], strict=True)]


def mistakes(page, env=None):
    steps = steps_of(page)
    following = [step.command for step in steps[1:]] + [""]
    found = []
    for step, after, (output, code) in zip(steps, following, run(steps, env), strict=True):
        if not is_printed(step.printed, output, step.figures_vary):
            found.append(f"$ {step.command}\nis shown as:\n{step.printed}but prints:\n{output}")
        # Exit code 1 is a finding. Any other failure could hide behind a "...".
        elif code > 1 and after != "echo $?":
            found.append(f"$ {step.command}\nexits {code}, and no 'echo $?' follows:\n{output}")
    return found
