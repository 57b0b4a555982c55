"""A net with every kind of statement. «These words» are keywords there, and no other word is."""

import re

MARKED = """\
«data» visits «from» "visits.csv" {
  «cluster» "patient"
  «survey-weight» "w"
  «selected» «by» Fever
  «time» "date"
  «random-sample»
}
«node» Fever {
  «title» "Fever on arrival"
  «states» time, cluster
  «cuts» 38 «descending»
  «table» «from» visits
}
«tiers» {
  Fever, layout
  title
}
«layout» {
  Fever: 10, 20
}
«forbid» * -> Fever «because» "it comes first"
«assert» «P»(Fever = time | «do»(title = forbid)) > 0.1
«accept» «rough-numbers» «because» "rounded"
«accept» «minor-disputes» «below» 0.02 «because» "small"
«accept» «hidden-cause» Fever, title «in» visits «because» "known"
"""
TEXT = re.sub("[«»]", "", MARKED)
KEYWORDS = re.findall("«(.*?)»", MARKED)
