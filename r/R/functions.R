# Written by generate.py; do not edit.

learn <- function(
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
) {
  call_python("learn", environment())
}

effect <- function(
  source, graph, x, y, model = NULL, objective = NULL, discrete = NULL,
  continuous = NULL, ordinal = NULL, drop = NULL, weights = NULL,
  sampling_weights = NULL, cluster = NULL, survival = NULL, interventions = NULL,
  time = NULL, subject = NULL, lags = NULL, trend = "auto", independent_rows = FALSE,
  distinct_rows = FALSE, composition = NULL, totals = NULL, missing = NULL, na = NULL,
  encoding = NULL, sheet = NULL, decimal = NULL, header = NULL, covariance = FALSE,
  rows = NULL, statements = FALSE, transform = NULL, test = NULL, alpha = 0.01,
  factors = NULL, ess = NULL, penalty = 1.0, edge_cost = NULL, prior = 0.3,
  max_given = NULL, knowledge = NULL, require = NULL, forbid = NULL, allow = NULL,
  tier = NULL, independent = NULL, dependent = NULL, max_parents = NULL,
  max_neighbours = NULL, time_limit = NULL, memory_limit = NULL, threads = NULL,
  seed = 0, engine = "native", max_block = NULL, contrast = NULL, by = NULL,
  scale = "difference", horizon = NULL, resamples = NULL
) {
  call_python("effect", environment())
}

query <- function(
  source, graph, y, model = NULL, objective = NULL, discrete = NULL, continuous = NULL,
  ordinal = NULL, drop = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL,
  survival = NULL, interventions = NULL, time = NULL, subject = NULL, lags = NULL,
  trend = "auto", independent_rows = FALSE, distinct_rows = FALSE, composition = NULL,
  totals = NULL, missing = NULL, na = NULL, encoding = NULL, sheet = NULL,
  decimal = NULL, header = NULL, covariance = FALSE, rows = NULL, statements = FALSE,
  transform = NULL, time_limit = NULL, memory_limit = NULL, threads = NULL, seed = 0,
  knowledge = NULL, require = NULL, forbid = NULL, allow = NULL, tier = NULL,
  independent = NULL, dependent = NULL, max_parents = NULL, max_neighbours = NULL,
  do = NULL, given = NULL
) {
  call_python("query", environment())
}

predict.data.frame <- function(
  object, graph, y, new, model = NULL, objective = NULL, discrete = NULL,
  continuous = NULL, ordinal = NULL, drop = NULL, weights = NULL,
  sampling_weights = NULL, cluster = NULL, survival = NULL, interventions = NULL,
  time = NULL, subject = NULL, lags = NULL, trend = "auto", independent_rows = FALSE,
  distinct_rows = FALSE, composition = NULL, totals = NULL, missing = NULL, na = NULL,
  encoding = NULL, sheet = NULL, decimal = NULL, header = NULL, covariance = FALSE,
  rows = NULL, statements = FALSE, transform = NULL, time_limit = NULL,
  memory_limit = NULL, threads = NULL, seed = 0, knowledge = NULL, require = NULL,
  forbid = NULL, allow = NULL, tier = NULL, independent = NULL, dependent = NULL,
  max_parents = NULL, max_neighbours = NULL, do = NULL, ...
) {
  chkDots(...)
  source <- object
  rm(object)
  call_python("predict", environment())
}

fit <- function(
  source, graph, model = NULL, objective = NULL, discrete = NULL, continuous = NULL,
  ordinal = NULL, drop = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL,
  survival = NULL, interventions = NULL, time = NULL, subject = NULL, lags = NULL,
  trend = "auto", independent_rows = FALSE, distinct_rows = FALSE, composition = NULL,
  totals = NULL, missing = NULL, na = NULL, encoding = NULL, sheet = NULL,
  decimal = NULL, header = NULL, covariance = FALSE, rows = NULL, statements = FALSE,
  transform = NULL, time_limit = NULL, memory_limit = NULL, threads = NULL, seed = 0
) {
  call_python("fit", environment())
}

probabilities <- function(
  source, model = NULL, objective = NULL, discrete = NULL, continuous = NULL,
  ordinal = NULL, drop = NULL, weights = NULL, sampling_weights = NULL, cluster = NULL,
  survival = NULL, interventions = NULL, time = NULL, subject = NULL, lags = NULL,
  trend = "auto", independent_rows = FALSE, distinct_rows = FALSE, composition = NULL,
  totals = NULL, missing = NULL, na = NULL, encoding = NULL, sheet = NULL,
  decimal = NULL, header = NULL, covariance = FALSE, rows = NULL, statements = FALSE,
  transform = NULL, factors = NULL, ess = NULL, penalty = 1.0, edge_cost = NULL,
  knowledge = NULL, require = NULL, forbid = NULL, allow = NULL, tier = NULL,
  independent = NULL, dependent = NULL, max_parents = NULL, max_neighbours = NULL,
  time_limit = NULL, memory_limit = NULL, threads = NULL, seed = 0, method = NULL
) {
  call_python("probabilities", environment())
}

bootstrap <- function(
  source, resamples = 200, threshold = 0.5, afresh = FALSE, model = NULL,
  objective = NULL, discrete = NULL, continuous = NULL, ordinal = NULL, drop = NULL,
  weights = NULL, sampling_weights = NULL, cluster = NULL, survival = NULL,
  interventions = NULL, time = NULL, subject = NULL, lags = NULL, trend = "auto",
  independent_rows = FALSE, distinct_rows = FALSE, composition = NULL, totals = NULL,
  missing = NULL, na = NULL, encoding = NULL, sheet = NULL, decimal = NULL,
  header = NULL, covariance = FALSE, rows = NULL, statements = FALSE, transform = NULL,
  test = NULL, alpha = 0.01, factors = NULL, ess = NULL, penalty = 1.0,
  edge_cost = NULL, prior = 0.3, max_given = NULL, knowledge = NULL, require = NULL,
  forbid = NULL, allow = NULL, tier = NULL, independent = NULL, dependent = NULL,
  max_parents = NULL, max_neighbours = NULL, time_limit = NULL, memory_limit = NULL,
  threads = NULL, seed = 0, engine = "native", max_block = NULL, scheduler = NULL,
  resume = NULL, rule_set = "redundant", largest = FALSE, asp = NULL,
  clingo_option = NULL, consistency = "default", strict_ordering = FALSE,
  literal = FALSE, runs = 3
) {
  call_python("bootstrap", environment())
}
