"""A placeholder's value stays data, whatever comes before it in a script."""

import subprocess

import pytest

from outlast.files import placeholders

VALUE = "a  b /etc/hos* $(id) '\""
PRINT = "printf '<%s>' ${{ v }}"


def run(script, value=VALUE):
    text, variables = placeholders.for_shell(script, {"v": value})
    env = {"PATH": "/usr/bin:/bin", **variables}
    return subprocess.run(["sh", "-ec", text], env=env, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "script",
    [
        f"n=$((1<<2))\n{PRINT}",
        f'n="$(( (1 << 2) * (3) ))"\n{PRINT}',
        f'n=$# m=a#b; : "\n"; {PRINT}',
        "n=$#; printf %s '<${{ v }}>'",
        f"# it's a comment \\\n{PRINT}",
        f": <<END-OF-IT\nit's\nEND-OF-IT\n{PRINT}",
        f": <<\\END\nit's\nEND\n{PRINT}",
        f'printf %s "`{PRINT}`"',
        f"cat <<END\n$({PRINT})\nEND",
    ],
)
def test_the_value_arrives_whole(script):
    assert run(script).strip() == f"<{VALUE}>"


def test_only_a_number_goes_into_arithmetic():
    assert run("echo $(( ${{ v }} << 1 ))", "21") == "42\n"
    with pytest.raises(ValueError, match="whole number"):
        run("echo $(( ${{ v }} ))")
