"""The manual pages of the problems that reading a source can find."""

RULES: dict[str, str] = {
    "unmatched-value": """A column holds values that match no state of its node.

Cells find their states whatever their case, their surrounding spaces, or spaces for underscores. Any other value is
listed with its count, its first line and the nearest state. Its cells count as missing until it is settled, which
can bias the audit, so this is an error.

Map the values to states, declare them missing, or give the node `cuts` if they are measurements:

    data visits from "visits.csv" {
      missing "not recorded" in Smoker
      column Smoker from "smokes" {
        yes: "Y"
        no: "N"
      }
    }
""",
    "ambiguous-value": """A value could mean more than one state.

`LOW` could be either of the states `low` and `Low`. `1,250` could be 1.25 or 1250, which the node's cuts put in
different states, and no other cell of the column shows its decimal mark. Such cells count as missing.

Map the value in a `column` block, or write the cells so that they read one way.
""",
    "unknown-column": """A `column` line names a column that the source does not have.

With `column Cancer from "lung_ca"` and a header that says `lung_cancer`, the node is left without a column.
Correct the name.
""",
    "ambiguous-column": """Two columns could be the same node's, or one column could belong to two nodes.

The columns `age` and `AGE` both match the node `Age`, and neither does exactly. The node is left without a column.
Choose with `column Age from "age"`, or rename a column if two have the very same name.
""",
    "unbound-node": """Some nodes have no column in a source.

That is as it should be for a node that nobody measures: the audit treats it as hidden. If the column exists under
another name, add a line such as `column Cancer from "lung_ca"`, or let `bnlang bind` propose them all.
""",
    "unused-column": """Some columns of a source match no node, and are not read.

That is as it should be for identifiers, dates and notes. If one records a node, add a line such as
`column Cancer from "lung_ca"`.
""",
    "skipped-row": """Some rows of a source are totals, averages or notes, and are not counted as cases.

A row such as `Total,,3000` has a label where the cases have none, and is otherwise blank or numbers. A note is a line
of prose alone in its row. Nothing is wrong, unless one of these rows is a case: then make its label a state of the
column's node, or write `NA` in its empty cells.
""",
    "idle-ignore": """No case has a value that `ignore ... where` names.

`ignore XRay where "site" = "mobil unit"` sets nothing aside if the cells say `mobile unit`. Correct the value, or
remove it.
""",
    "one-value": """The column of a node with two states shows only one of them, and is otherwise empty.

Empty cells count as not recorded, so the cases seem to say that the node is always in that one state. If the column is
ticked for one state and left empty for the other, map the empty cell:

    data log from "log.xlsx" {
      column Trip from "Tripped" {
        yes: "x"
        no: ""
      }
    }

If the other state is merely rare, write `missing "" in Trip`. Until you say which, it is an error if the state that is
shown is `yes`, `true` or the like, with ten or more such cases and as many gaps.
""",
    "lost-state": """A frame never shows a state whose name pandas reads as missing, and has missing cells instead.

`pandas.read_csv` turns `None`, `NA`, `null` and `nan` into missing values, even where they are states.
Read the file with `keep_default_na=False`, or pass its path in place of the frame. If the cells are truly
missing, mark them with `fillna("?")`. This is an error in a pandas frame, and a warning in any other.
""",
}
