if exists("b:current_syntax")
  finish
endif

syntax match bayesnetNumber /\v(\k|\.)@1<!-?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?(\/\d+|\%)?\k@!/
syntax match bayesnetOperator /\v-\>|[<>]\=?|[=|*]/
syntax match bayesnetFunction /\v<(P|do)\ze\s*\(/
syntax match bayesnetRest /\v(([0-9%],|[{:])\s*)@40<=<rest>(\s*(:|-\>))@!/

" Keywords are contextual: each counts only at the start of a statement, and not before a row's punctuation.
syntax match bayesnetKeyword /\v\s@1<=(from|because|where|and|in|ess)\ze\s+(\k|")/
syntax match bayesnetKeyword /\v(^|\{@1<=)\s*\zs(title|states|parents|cuts|ess|alpha|tolerance|add|remove|blended)\ze\s+(\k|"|[-.]\d)/
syntax match bayesnetKeyword /\v(^|\{@1<=)\s*\zs(encoding|sheet|missing|weight|column|ignore)\ze\s+(\k|")/
syntax match bayesnetKeyword /\v(^|\{@1<=)\s*\zs((cluster|survey-weight|time|selected\s+by)\ze\s+(\k|["*])|random-sample>)/
syntax match bayesnetKeyword /\v(^|\{@1<=)\s*\zs(table|noisy-or|noisy-max|logistic)\ze(\s*\{|\s+from\s)/
syntax match bayesnetKeyword /\v([0-9%.]\s+)@9<=(ascending|descending)>/
syntax match bayesnetKeyword /\v\s@1<=(below|from|to)\ze\s+-?[0-9.]/
syntax match bayesnetDefault /\v^\s*\zs(else|leak|base)\ze\s*(:|-\>)/
syntax match bayesnetDeclaration /\v^\s*\zs(network|propose|queries|assert)>\ze\s*(\k|["{.])/
syntax match bayesnetDeclaration /\v^\s*\zs(node|group|data|opinion|queries)\ze\s+(\k|")/ nextgroup=bayesnetName skipwhite
syntax match bayesnetDeclaration /\v^\s*\zs((tiers|layout)\ze\s*\{|forbid\ze(\s+\k|\s*["*]))/
syntax match bayesnetDeclaration /\v^\s*\zsaccept\ze\s+\l/ nextgroup=bayesnetRule skipwhite
syntax match bayesnetName /\v\k+|"([^"]|"")*"/ contained
syntax match bayesnetRule /\v\l+(-\l+)*/ contained

" Strings are raw and end with their line.
syntax match bayesnetString /\v"([^"]|"")*("|$)/
syntax match bayesnetComment /#.*/ contains=@Spell
syntax match bayesnetDocumentation /##.*/ contains=@Spell

" Nothing spans lines, so no earlier line need be read.
syntax sync maxlines=1

highlight default link bayesnetComment Comment
highlight default link bayesnetDeclaration Keyword
highlight default link bayesnetDefault Conditional
highlight default link bayesnetDocumentation SpecialComment
highlight default link bayesnetFunction Function
highlight default link bayesnetKeyword Keyword
highlight default link bayesnetName Type
highlight default link bayesnetNumber Number
highlight default link bayesnetOperator Operator
highlight default link bayesnetRest Constant
highlight default link bayesnetRule Special
highlight default link bayesnetString String

let b:current_syntax = "bayesnet"
