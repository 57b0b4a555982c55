"""Whole declarations to fill in, in the protocol's snippet syntax."""

_NODE = "node ${1:Name} {\n\tstates ${2:yes, no}\n"

# By label: what it is, and its text.
SNIPPETS = {
    "node": ("a node without parents", _NODE + "\ttable { ${3:0.5, rest} }\n}"),
    "child": (
        "a node whose table depends on its parents",
        _NODE + "\tparents ${3:Parent}\n\ttable {\n\t\t${4:else: 0.5, rest}\n\t}\n}",
    ),
    "causes": (
        "a noisy-or node",
        _NODE + "\tparents ${3:Cause}\n\tnoisy-or {\n\t\t${3:Cause} = ${4:yes}: ${5:0.8}\n\t\tleak: ${6:0.01}\n\t}\n}",
    ),
    "network": ("the net's name, and how many cases each row is worth", 'network "${1:Name}" {\n\tess ${2:100}\n}'),
    "data": ("a file of cases to hold the net against", 'data ${1:cases} from "${2:cases.csv}"'),
    "opinion": ("another expert's net to hold this one against", 'opinion ${1:colleague} from "${2:other.bn}"'),
    "tiers": ("no link runs from a later line to an earlier one", "tiers {\n\t${1:Node}\n\t*\n}"),
    "queries": (
        "the questions that the net is asked, and how often",
        "queries ${1:daily} {\n\t${2:100%}: P(${3:Target} | ${4:Evidence})\n}",
    ),
    "assert": ("what must hold, with or without data", "assert P(${1:Node} = ${2:yes}) ${3|>,<,>=,<=|} ${4:0.5}"),
    "propose": (
        "changes of links to judge as one",
        'propose "${1:the idea}" {\n\t${2|add,remove|} ${3:Parent} -> ${4:Child}\n}',
    ),
}
