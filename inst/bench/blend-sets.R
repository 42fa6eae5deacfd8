# Ten public data sets that are not in the panel, fixed before nic_blend() was written. They take
# the panel's own problem() and dataset(), and the help pages of the packages credit the data.

outside_sets <- function(problem, dataset) {
  cancer <- dataset("BreastCancer", "mlbench")[-1]
  cancer[1:9] <- lapply(cancer[1:9], \(score) as.numeric(as.character(score)))
  homes <- dataset("Sacramento", "modeldata")[-(1:2)]
  list(
    biomass = problem(HHV ~ ., dataset("biomass", "modeldata")[-(1:2)], "gaussian", 100),
    resale = problem(log(Price) ~ ., dataset("car_prices", "modeldata"), "gaussian", 150),
    sacramento = problem(log(price) ~ ., homes, "gaussian", 200),
    ozone = problem(V4 ~ ., dataset("Ozone", "mlbench")[-c(2, 9)], "gaussian", 120),
    teaching = problem(eval ~ . - prof, dataset("TeachingRatings", "AER"), "gaussian", 150),
    labour = problem(participation ~ ., dataset("SwissLabor", "AER"), "binomial", 200),
    cancer = problem(Class ~ ., cancer, "binomial", 150),
    telecom = problem(churn ~ ., dataset("wa_churn", "modeldata"), "binomial", 400),
    promoters = problem(Class ~ ., dataset("promotergene", "kernlab"), "binomial", 70),
    boating = problem(trips ~ ., dataset("RecreationDemand", "AER"), "poisson", 250)
  )
}

# The blend's constants were chosen on these sets of the panel: the first, third, and so on.
development_half <- function(names) names[c(TRUE, FALSE)]
