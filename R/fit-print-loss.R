# The loss on left-out rows that print() reports, beside that of no predictors.

# Where one Newton step falls short of a refit, this many units are really refitted.
most_refits <- 40

# A gain of fewer nats than this could be chance.
clear_gain <- 2

describe_loss <- function(fit, number) {
  loss <- believable_loss(fit)
  own <- paste(number(loss), "on left-out rows")
  baseline <- if (!is_parted(fit$problem)) baseline_loss(fit$problem)
  if (!isTRUE(is_positive(baseline)) || !is.finite(loss)) {
    return(own)
  }
  change <- 100 * (loss / baseline - 1)
  is_clear <- baseline - loss > clear_gain * 2 * baseline / observation_count(fit$problem)
  change <- if (is_clear && change > -1) signif(change, 2) else round(change)
  paste0(
    own, ", ", if (change != 0) format(abs(change), scientific = FALSE),
    c("% below", "level with", "% above")[[sign(change) + 2]], " the ", number(baseline),
    " with no predictors"
  )
}

believable_loss <- function(fit) {
  needs_refits <- any(vapply(problem_parts(fit$problem), lacks_capability, NA, "one_step")) &&
    !is_parted(fit$problem)
  fit$loo_loss + (fit[["tuning_loss"]] %||% 0) +
    if (needs_refits && is.finite(fit$loo_loss)) refit_correction(fit) else 0
}

# What real refits add to the Newton steps' loss. Beyond `most_refits` units it is the
# Horvitz-Thompson estimate from a systematic sample, which favours the units that move most.
refit_correction <- function(fit) {
  problem <- fit$problem
  problem$control$progress <- FALSE
  unit <- unit_codes(problem)
  spec <- loss_spec(problem$loss, problem)
  by_unit <- \(eta) rowsum(native_loss(spec, as.vector(eta))$value, unit)[, 1]
  stepped <- by_unit(fit$loo_eta)
  moves <- abs(stepped - by_unit(fit$eta))
  chance <- inclusion_chances(moves + mean(moves) + 1e-300, most_refits)
  sorted <- order(moves)
  drawn <- sorted[diff(floor(c(0, cumsum(chance[sorted])) + 0.5)) > 0]
  gaps <- counting_steps(fit$problem$control, "Checking the loss: refit", function(tick) {
    vapply(drawn, function(u) {
      tick()
      refitted_loss(problem, which(unit == u), fit$strengths) - stepped[[u]]
    }, 1)
  })
  sum(gaps / chance[drawn], na.rm = TRUE)
}

# In proportion to `sizes`, but none above 1, and summing to `count`.
inclusion_chances <- function(sizes, count) {
  if (length(sizes) <= count) {
    return(rep(1, length(sizes)))
  }
  top <- sort(sizes, decreasing = TRUE)
  rate <- max((count - seq_len(count) + 1) / rev(cumsum(rev(top)))[seq_len(count)])
  pmin(rate * sizes, 1)
}

# Of a row that counts several observations, one leaves. NA if the rest have no fit.
refitted_loss <- function(problem, at, strengths) {
  rest <- problem
  rest$weights[at] <- if (unit_kind(problem) == "counts") problem$weights[at] - 1 else 0
  tryCatch(
    {
      refit <- apply_rule(given_rule(strengths), prepare_problem(take_rows(rest, rest$weights > 0)))
      held <- take_rows(problem, at)
      summed_loss(refit$problem$loss, held, row_eta(refit, held))
    },
    lambdastar_error = \(error) NA_real_
  )
}

# NULL where no model without predictors can be fitted.
baseline_loss <- function(problem) {
  problem$control$progress <- FALSE
  tryCatch(
    {
      baseline <- model_baseline(problem$model, problem)
      if (!is.null(baseline)) apply_rule(tuned_rule(), baseline)$loo_loss
    },
    lambdastar_error = function(error) NULL
  )
}
