import re

import pytest

from hallu import Span
from hallu.charts.formatted import formatted


def shown(text, *doubted):
    spans = [Span(text.index(each), text.index(each) + len(each), each) for each in doubted]
    html = formatted(text, spans).partition("</style>")[2]
    return re.sub(r"<mark[^>]*>", "[", html).replace("</mark>", "]")


@pytest.mark.parametrize(
    ("text", "doubted", "expected"),
    [
        ("It costs **€9** a day.", "€9", "<strong>[€9]</strong>"),
        ("It costs **€9** a day.", "**€9** a", "<strong>[€9]</strong>[ a]"),
        ("It is the **Pro plan**.", "the **Pro", "[the ]<strong>[Pro] plan</strong>"),
        ("Fares:\n- Adult: 14\n- Bike: 9", "- Bike: 9", "<li>[Bike: 9]</li>"),
        ("| a | b |\n|---|---|\n| Bike | 9 |", "Bike | 9", "<td>[Bike]</td>\n<td>[9]</td>"),
        ("## Since 1956", "1956", "<h2>Since [1956]</h2>"),
        ("```\nlimit = 5 < 6\n```", "5 < 6", "limit = [5 &lt; 6]"),
    ],
)
def test_marks_survive_the_layout(text, doubted, expected):
    assert expected in shown(text, doubted)


def test_each_mark_carries_its_own_evidence():
    spans = [Span(2 * n, 2 * n + 1, "7", evidence=f'"{n}"') for n in range(12)]
    tips = re.findall(r'title="([^"]*)"[^>]*>7<', formatted("7 " * 12, spans))
    assert tips == [f"Unsupported. &quot;{n}&quot;" for n in range(12)]


def test_links_images_and_html_stay_text():
    html = shown("![a](http://x/y.png) [b](http://x) <http://x> <script>1</script> &amp;", "script")
    assert set(re.findall(r"<(\w+)", html)) == {"div", "p"}
    assert "![a](http://x/y.png)" in html
    assert "&amp;amp;" in html
