"""Scenarios that need a loop, which a manifest does not have."""


def test_many_boxes(scenario):
    names = [f"{scenario.name}{number}" for number in range(3)]
    with scenario.phase("onboard", set_up=True):
        for name in names:
            scenario.do({"tool": {"verb": "create", "name": name}})
    for victim in names:
        with scenario.phase(f"stop box {victim[-1]}"):
            scenario.do(
                {"stop-container": {"name": victim}}, {"tool": {"verb": "status", "name": victim, "exit": "any"}}
            )
            scenario.expect(
                *({"registry-entry": {"state": "preserved", "name": name}} for name in names),
                {"private": "${{ registry_file }}"},
            )
