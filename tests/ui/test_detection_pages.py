def button(page, label):
    return next(each for each in page.button if each.label == label)


def check(page, **fields):
    for name, value in fields.items():
        kind = page.text_input if name in ("question", "reference") else page.text_area
        kind(key=f"check_{name}").set_value(value)
    button(page, "Check").click().run()
    assert not page.exception


def test_check_leads_with_the_verdict_and_keeps_the_paper_on_show(fitted, open_page):
    page = open_page("Check")
    check(page, question="What is the capital of Peru?", response="It is Quito.", reference="Lima")
    assert "Hallucinated" in page.header[0].value
    assert "likely to be hallucinated" in page.subheader[0].value
    assert any("The nearest evidence" in caption.value for caption in page.caption)
    assert {"Score as hallucinated", "This cell's test accuracy"} <= {m.label for m in page.metric}


def test_check_refuses_an_empty_response(fitted, open_page):
    page = open_page("Check")
    check(page, response=" ")
    assert "empty" in page.error[0].value


def test_check_draws_samples_when_there_are_none(fitted, open_page, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "hallu.studies.intake.generate.draw_samples",
        lambda plan: asked.append(plan) or ["Quito.", "It is\nQuito."],
    )
    page = open_page("Check")
    check(page, question="What is the capital of Ecuador?", response="Quito")
    button(page, "Draw 5 samples").click().run()
    assert [question.text for question in asked[0].questions] == ["What is the capital of Ecuador?"]
    assert page.text_area(key="check_samples").value == "Quito.\nIt is Quito."
    assert any(c.value.startswith("With the question and other samples") for c in page.caption)
