# Stores a fit of each kind, with its answers, as the fixture for the current format
# version. Run it once for each new version, and never over a released one.
# From the package's root, with the package installed: Rscript tools/store-fits.R

library(lambdastar)
helpers <- new.env(parent = asNamespace("lambdastar"))
sys.source("tests/testthat/helper-stored-fits.R", helpers)
invisible(list2env(as.list(helpers), globalenv()))

fits <- suppressMessages(lapply(stored_fit_calls, eval, globalenv()))
stored <- lapply(fits, \(fit) list(fit = fit, slim = slim(fit), answers = stored_fit_answers(fit)))
file <- sprintf("tests/testthat/fixtures/fits-%d.rds", fits[[1]]$format_version)
dir.create(dirname(file), showWarnings = FALSE)
saveRDS(stored, file, compress = "xz")

later <- lapply(suppressMessages(lapply(later_fit_calls, eval, globalenv())), function(fit) {
  list(fit = fit, slim = slim(fit), answers = later_fit_answers(fit))
})
saveRDS(later, sub("fits-", "later-", file), compress = "xz")
