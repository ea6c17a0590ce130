import re
from pathlib import Path

from django.core.management import find_commands

import plans.management
from tests.management.command_line import planner, planner_process, refusal


def test_help_lists_all_of_planners_commands_and_no_other():
    listed = re.findall(r"^  (\S+)  ", planner("--help").out, re.MULTILINE)
    own = find_commands(str(Path(plans.management.__file__).parent))
    assert sorted(listed) == sorted(name.replace("_", "-") for name in own)


def test_a_commands_help_hides_djangos_flags():
    status, out, _ = planner("help", "validate")
    assert (status, "--design" in out, "--settings" in out) == (0, True, False)


def test_gives_its_version():
    assert re.fullmatch(r"planner \d+\.\d+\S*\n", planner("--version").out)


def test_a_mistyped_command_gets_a_suggestion(tmp_path):
    assert "`planner validate`" in refusal(planner_process("valdate", PLANNER_DATA_DIR=str(tmp_path)))


def test_the_data_folder_flag_reaches_the_settings(tmp_path):
    file = tmp_path / "file"
    file.touch()
    assert str(file) in refusal(planner_process("serve", "--data-dir", file))
    assert str(file) in refusal(planner_process("serve", f"--data-dir={file}"))


def test_a_bad_setting_gets_one_line(tmp_path):
    result = planner_process("check", PLANNER_DATA_DIR=str(tmp_path), PLANNER_MAX_TASKS="many")
    assert "PLANNER_MAX_TASKS" in refusal(result)
