"""The compiler's rules, each with its manual page."""

RULES: dict[str, str] = {
    "syntax": """The text does not follow the grammar.

    states low-risk, high

The message says what was expected. A name that is not a plain word or a whole number goes in double quotes:
`states "low-risk", high`. Write one statement a line; a line that ends in a comma goes on below.
""",
    "unknown-node": """A name stands where a node is needed, but no node has it.

    parents Smokr

Correct the name, or declare the node. Names are case-sensitive. In `noisy-or` and `noisy-max`, a cause must also be
listed under `parents`.
""",
    "unknown-state": """A node has no state of this name.

    assert P(Cancer = maybe) < 0.1

Correct the name, or add it to the node's `states`. In a row, the states follow the order of `parents`.
""",
    "unknown-group": """An `accept` names a group that is not declared.

    accept disputed-group Symptms because "another clinic's coding"

Correct the name, or declare the group.
""",
    "unknown-source": """An `accept` or a `table from` names a source that is not declared.

    accept disputed-table Smoker in vists because "the clinic sees more smokers"

Correct the name. An `accept` without `in` covers every source. `table from` takes data, and no opinion.
""",
    "unknown-rule": """An `accept` names a rule that does not exist, or whose findings cannot be overruled.

    accept missing-lnk Smoker -> XRay because "referrals"

Copy the `accept` from the finding's help. Errors cannot be overruled, only mended.
""",
    "wrong-subject": """An `accept` gives a kind of subject that its rule is never about.

    accept missing-link XRay because "referrals"

Give a link (`Smoker -> XRay`), a node, a row (`Cancer(yes, old)`), a group, a query, several nodes (`A, B, C`), a size
(`below 0.005`) or no subject, as the message asks.
""",
    "missing-reason": """An `accept` has an empty reason.

    accept disputed-table Smoker because ""

The finding is overruled all the same. Say why, since the reason is all that a later reader has.
""",
    "duplicate": """A name is declared or listed twice, or a block repeats a statement.

    states yes, no, yes

Remove or rename one of the two. Nodes and groups share one set of names, as do data and opinions. A node stands in one
tier, whether by its own name or by a group's.
""",
    "cycle": """Links lead from a node back to itself, in the net or once a proposal is applied.

    node A { parents B ... }
    node B { parents A ... }

The message gives the path. Remove or reverse one of its links. To model feedback, use a node for each step in time.
""",
    "forbidden-link": """A link breaks the net's own `tiers`, or a `forbid`.

    forbid * -> Age because "nothing changes a date of birth"
    node Age { parents Smoker ... }

The message gives the reason, and points to the line that forbids the link. Remove or reverse the link, or change that
line. It is an error in the net, and a warning in a `propose`, which is still judged.
""",
    "incomplete-node": """A node lacks its states or its numbers.

    node Smoker { states yes, no }

Give it `states`, and one `table`, `table from`, `noisy-or`, `noisy-max` or `logistic`.
""",
    "empty-group": """A group has no nodes.

    group Symptoms { }

List its nodes, or remove it.
""",
    "invalid-number": """Something is not a finite number, or is out of its range.

    table { -0.1, 1.1 }

Numbers look like `0.25`, `2.5e-1`, `25%` or `1/4`. A probability lies between 0 and 1. An `ess` and a query's weight
are above 0.
""",
    "invalid-cuts": """The cuts do not divide the number line into the node's states.

    states young, middle, old
    cuts 40

Give one cut fewer than there are states. The cuts must all rise or all fall.
""",
    "reversed-cuts": """The names of a node's states run against its cuts.

    states high, normal
    cuts 140

The first state takes the lowest numbers, unless the cuts fall or are followed by `descending`. Here 190 would be read
as `normal`. Write `cuts 140 descending`, or `cuts 140 ascending` if the reading is right, as when a low score means a
high risk.

The net still opens, and each command that reads it repeats the warning. With names of amounts, such as `low`, `old`
and `65+`, the audit's findings around the node are held back until the cuts have either word. A first state such as
`yes` or `abnormal` may stand for either end, and holds nothing back.
""",
    "row-length": """A row has the wrong count of numbers, or of parents' states.

    states yes, no
    table { 0.2, 0.3, 0.5 }

Write one state or `*` for each parent, then one number for each of the node's states. A `noisy-or` node has two states
and one number a row.
""",
    "row-sum": """A row misses 1 by more than its rounding explains.

    table { 0.5, 0.4 }

A row may miss 1 by 1e-6, or by half a unit of each decimal's last digit, and at most 0.005 for each. So
`0.33, 0.33, 0.33` is scaled to 1. Correct a number, or write `rest` for one of them.
""",
    "missing-rows": """Some combination of the parents' states has no row.

    parents Smoker
    table { yes: 0.1, 0.9 }

Add the rows that the message names, or end the table with an `else` row.
""",
    "repeated-row": """Two rows are for the same states of the parents.

    yes: 0.1, 0.9
    yes: 0.2, 0.8

Only the first would ever apply. Correct the second row's states, or remove it.
""",
    "unreachable-row": """The rows above this one already cover everything that it matches.

    yes, *:   0.08, 0.92
    yes, old: 0.15, 0.85

The first row that matches applies. Put the particular before the general, or remove the row.
""",
    "bare-assertion": """An assertion names a node without a state, so it has no single number to compare.

    assert P(Cancer | XRay = abnormal) > 0.2

Give every node a state: `P(Cancer = yes | XRay = abnormal)`.
""",
    "stale-proposal": """A proposal adds a link that the net has, or removes one that it lacks.

    propose "smoking matters" { add Smoker -> Cancer }

The change is left out, and the rest of the proposal is judged. Check the link's direction, or remove the line.
""",
    "too-large": """A node is past a limit on its states, its parents or the size of its table.

    parents A1, A2, A3, ..., A40
    table { else: 0.5, 0.5 }

A table counts at its full size, however few rows are written. Use `noisy-or` or `noisy-max` for many independent
causes, or gather some of the parents under a node of their own.
""",
}
