"""What every analysis allows for: covariates, kinship, hidden factors, ranks, missing values and folds."""
