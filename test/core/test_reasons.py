import re

from support.manual import DOCS
from tea_perception.core.reasons import Reason


def test_the_manual_gives_every_reason_the_remedy_that_the_node_gives():
    page = (DOCS / "troubleshooting.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| .* \| (.*) \|$", page, re.M)
    documented = {name: remedy.replace("`", "").lower() for name, remedy in rows}
    assert documented == {reason.value: reason.remedy for reason in Reason}
