"""The texts of nets that are small to write and wide to work with."""


def many_states(states):
    names, numbers = ", ".join(f"s{state}" for state in range(states)), ", ".join([f"1/{states}"] * states)
    return "".join(f"node {node} {{\n states {names}\n table {{ {numbers} }}\n}}\n" for node in "ABC")


def noisy_or(parents):
    """Two causes are present in the average case."""
    names = [f"Cause{index}" for index in range(parents)]
    causes = "".join(f"node {name} {{\n states yes, no\n table {{ 2/{parents}, rest }}\n}}\n" for name in names)
    rows = "".join(f"{name} = yes: 0.3\n" for name in names)
    head = f"node Effect {{\n states yes, no\n parents {', '.join(names)}\n"
    return f"{causes}{head} noisy-or {{\n{rows}leak: 0.01\n}}\n}}\n"
