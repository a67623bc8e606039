% Written by generate.py; do not edit.
\name{learn}
\alias{learn}
\title{Find the best graph, and prove that it is the best}
\description{
Find the best graph, and prove that it is the best.
}
\usage{
learn(
  source, model = NULL, objective = NULL, discrete = NULL, continuous = NULL,
  ordinal = NULL, drop = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL,
  survival = NULL, interventions = NULL, time = NULL, subject = NULL, lags = NULL,
  trend = "auto", independent_rows = FALSE, distinct_rows = FALSE, composition = NULL,
  totals = NULL, missing = NULL, na = NULL, encoding = NULL, sheet = NULL,
  decimal = NULL, header = NULL, covariance = FALSE, rows = NULL, statements = FALSE,
  transform = NULL, test = NULL, alpha = 0.01, factors = NULL, ess = NULL,
  penalty = 1.0, edge_cost = NULL, prior = 0.3, max_given = NULL, knowledge = NULL,
  require = NULL, forbid = NULL, allow = NULL, tier = NULL, independent = NULL,
  dependent = NULL, max_parents = NULL, max_neighbours = NULL, time_limit = NULL,
  memory_limit = NULL, threads = NULL, seed = 0, engine = "native", max_block = NULL,
  scheduler = NULL, resume = NULL, rule_set = "redundant", largest = FALSE, asp = NULL,
  clingo_option = NULL, consistency = "default", strict_ordering = FALSE,
  literal = FALSE, runs = 3, top = 1, all_optimal = FALSE, start = NULL, emit = NULL,
  certificate = NULL
)
}
\arguments{
\item{source}{Path, data frame or array: A table or a covariance matrix, or a file of local scores or of statements.}
\item{model}{One of lwf, amp, mvr, dag, undirected, mag: the kind of graph (default: lwf; dag for local scores or toulbar2)}
\item{objective}{One of weight, indep, edge, posterior, bic, aic, bdeu, k2, bge: what to optimise (default: posterior; weight where there is no score)}
\item{discrete}{One COL or a list of them: read this column, or all, as categories}
\item{continuous}{One COL or a list of them: read this column, or all, as measurements}
\item{ordinal}{One COL or a list of them: read this column, or all, as ordered categories; COL=low,mid,high orders words}
\item{drop}{One COL or a list of them: leave this column out}
\item{weights}{The name of a column: the column that says how many cases each row stands for}
\item{sampling_weights}{The name of a column: a survey's weights, which make the rows representative and add no evidence}
\item{cluster}{The name of a column: rows that share its value are not independent; comparisons between clusters still count}
\item{survival}{Two columns: a time to an event, and whether that was seen or censored; EVENT=dead names the event}
\item{interventions}{The name of a column: the column that names, for each row, the variables that were set from outside}
\item{time}{The name of a column: the column that puts the rows in sequence; an earlier value of x is the node x[t-1]}
\item{subject}{The name of a column: the column that says which rows are repeated measures of one subject}
\item{lags}{Auto, or a whole number from 0 to 1000: how many earlier rows may affect a row; auto with \code{time}, and else 0}
\item{trend}{One of auto, none: whether a series' trends, seasons, shifts and common shocks are allowed for}
\item{independent_rows}{TRUE or FALSE: take the rows as independent cases, though they look like a series or repeated measures}
\item{distinct_rows}{TRUE or FALSE: take equal rows as copies, and use each just once}
\item{composition}{One COL,COL,... or a list of them: counts or shares of one whole, whose total means nothing; * stands for any text}
\item{totals}{One of skip, keep: what to do with rows that look like totals of the others}
\item{missing}{One of model, rows, testwise: use incomplete rows through the model, leave them out, or leave them out only of the tests that need them}
\item{na}{One TEXT or a list of them: a further mark of a missing value, such as -999, or COL=99 for one column; an empty one switches off NA, ? and the like}
\item{encoding}{A name such as cp1252: of text files that are not in UTF-8 or UTF-16}
\item{sheet}{A name: the sheet of a workbook, or the table in an .RData file}
\item{decimal}{One of point, comma: the decimal mark, where the file leaves it in doubt}
\item{header}{One of names, arities, both, none: the lines that precede the cases, where the file leaves it in doubt}
\item{covariance}{TRUE or FALSE: the input is a covariance or correlation matrix}
\item{rows}{A whole number from 2 to 2147483647: the number of cases behind that matrix}
\item{statements}{TRUE or FALSE: the input is a table of x, y, given, independent, weight}
\item{transform}{One of auto, ranks, none: of measurements (default: auto; none for bic, aic, bge and a named \code{test})}
\item{test}{One of wilks, fisher-z, g2, g2-adjusted, g2-classical, cg: a textbook test of independence (default: one that suits the columns' forms)}
\item{alpha}{A number above 0 and below 1: the level of the test}
\item{factors}{Auto, or a whole number from 0 to 100: how many hidden causes of many columns to allow for (default: auto under mag, else 0)}
\item{ess}{A positive number: equivalent sample size (default: bdeu 1; weight 1.5, on continuous columns)}
\item{penalty}{A positive number: multiplies the penalty of a parameter under bic}
\item{edge_cost}{A number from 0 up: subtracted from a score for each edge (default: 0; for posterior, ln columns)}
\item{prior}{A number above 0 and below 1: the prior probability of independence, for weight}
\item{max_given}{A whole number from 0 to 2147483647: the largest conditioning set}
\item{knowledge}{One FILE or a list of them: a file of constraints: exactpgm's, Tetrad's or GOBNILP's}
\item{require}{One EDGE or a list of them: a->b, a--b, a<->b, a~b (any edge) or a~>b (a is an ancestor of b)}
\item{forbid}{One EDGE or a list of them: as for \code{require}}
\item{allow}{One EDGE or a list of them: allow only the edges that are listed this way}
\item{tier}{One COL,COL or a list of them: the variables of one tier; repeat from the earliest to the latest, or write a,b<c; * is all others}
\item{independent}{One X,Y|Z or a list of them: an independence that the graph must show}
\item{dependent}{One X,Y|Z or a list of them: a dependence that the graph must show}
\item{max_parents}{A whole number from 0 to 2147483647: the most parents of a node}
\item{max_neighbours}{A whole number from 0 to 2147483647: the most lines or bidirected edges at a node}
\item{time_limit}{A positive number: for the whole run (default: 600, and a proof from a table ends sooner if out of reach)}
\item{memory_limit}{A size such as 4G: such as 4G (default: 80\% of what is available)}
\item{threads}{A whole number from 1 to 1024: (default: all cores)}
\item{seed}{A whole number from 0 to 9223372036854775807: for every random choice}
\item{engine}{One of native, clingo, toulbar2, pc, lcd, ckes: who searches; pc, lcd and ckes prove nothing}
\item{max_block}{A whole number from 1 to 2147483647: under a score: the most nodes that are fitted jointly}
\item{scheduler}{An address or an Executor: a Dask scheduler, such as tcp://host:8786, whose workers share the work}
\item{resume}{A path: keep finished work in this file, and go on from it}
\item{rule_set}{One of original, refined, redundant: the inference rules: 0-9; 0-4 and 8-11; or those with 12-17}
\item{largest}{TRUE or FALSE: search only largest chain graphs}
\item{asp}{One FILE or a list of them: your own rules or objective}
\item{clingo_option}{One OPTION or a list of them: passed to clingo, such as '--opt-strategy=usc'; on the command line, after a =}
\item{consistency}{One of node, arc, default, vac-preprocess, vac-search: the local consistency that bounds the search}
\item{strict_ordering}{TRUE or FALSE: branch first on variables that are not strictly arc consistent}
\item{literal}{TRUE or FALSE: the published model alone, without cluster constraints or a first incumbent}
\item{runs}{A whole number from 1 to 2147483647: keep the best of this many runs}
\item{top}{A whole number from 1 to 2147483647: return this many best classes}
\item{all_optimal}{TRUE or FALSE: return every class tied with the best}
\item{start}{A graph: a graph to start from}
\item{emit}{A path: also write the model: .lp for clingo, .cfn or .wcsp for toulbar2}
\item{certificate}{A path: also write a proof that verify can check}
}
\value{
At a limit or Ctrl-C it holds the best graph so far. Its \code{notes}, such as on columns that are left out, also go to the logger "exactpgm". An \link[=answers]{answer}, to print, plot or tabulate.
}
