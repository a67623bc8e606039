% Written by generate.py; do not edit.
\name{fit}
\alias{fit}
\title{Estimate the parameters of a graph, and test how well it fits}
\description{
Estimate the parameters of a graph, and test how well it fits.
}
\usage{
fit(
  source, graph, model = NULL, objective = NULL, discrete = NULL, continuous = NULL,
  ordinal = NULL, drop = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL,
  survival = NULL, interventions = NULL, time = NULL, subject = NULL, lags = NULL,
  trend = "auto", independent_rows = FALSE, distinct_rows = FALSE, composition = NULL,
  totals = NULL, missing = NULL, na = NULL, encoding = NULL, sheet = NULL,
  decimal = NULL, header = NULL, covariance = FALSE, rows = NULL, statements = FALSE,
  transform = NULL, time_limit = NULL, memory_limit = NULL, threads = NULL, seed = 0
)
}
\arguments{
\item{source}{Path, data frame or array: A table or a covariance matrix.}
\item{graph}{Graph, result or path: Of any model but amp.}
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
\item{time_limit}{A positive number: for the whole run (default: 600, and a proof from a table ends sooner if out of reach)}
\item{memory_limit}{A size such as 4G: such as 4G (default: 80\% of what is available)}
\item{threads}{A whole number from 1 to 1024: (default: all cores)}
\item{seed}{A whole number from 0 to 9223372036854775807: for every random choice}
}
\value{
An \link[=answers]{answer}, to print, plot or tabulate.
}
