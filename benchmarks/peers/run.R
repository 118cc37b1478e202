# One task of an R peer: TASK OUT IN... A matrix file holds its shape and then its columns, all as doubles.
peers <- c("bnlearn", "glassoFast", "glmnet", "lme4", "MatrixEQTL", "qtl", "rrBLUP", "susieR")
for (peer in intersect(peers, .packages(all.available = TRUE))) {
  suppressMessages(library(peer, character.only = TRUE))
}

# An intercross of allele counts. `map` holds each marker's chromosome and cM.
intercross <- function(calls, map, trait) {
  colnames(calls) <- paste0("m", seq_len(ncol(calls)))
  chromosomes <- lapply(split(seq_len(ncol(calls)), map[, 1]), function(own) {
    structure(list(data = calls[, own] + 1, map = setNames(map[own, 2], colnames(calls)[own])), class = "A")
  })
  structure(list(geno = chromosomes, pheno = data.frame(trait = trait[, 1])), class = c("f2", "cross"))
}

tasks <- list(
  marker_regression = function(calls, map, trait, covariates = NULL) {
    model <- if (all(trait %in% 0:1)) "binary" else "normal"
    scanone(intercross(calls, map, trait), method = "mr", model = model, addcovar = covariates)$lod
  },
  # Haley-Knott regression is R/qtl's fastest way to permute. The result is the threshold.
  lod_threshold = function(calls, map, trait, covariates) {
    cross <- calc.genoprob(jittermap(intercross(calls, map, trait)))
    scanone(cross, method = "hk", addcovar = covariates)
    quantile(scanone(cross, method = "hk", addcovar = covariates, n.perm = 1000, verbose = FALSE), 0.95)
  },
  susie = function(calls, expression) apply(expression, 2, function(y) susie(calls, y, L = 10)$pip),
  glmnet = function(calls, expression, folds) {
    apply(expression, 2, function(y) cv.glmnet(calls, y, foldid = folds[, 1])$lambda.min)
  },
  # The genes' windows, all of one width, lie side by side.
  glmnet_windows = function(calls, expression, folds) {
    width <- ncol(calls) / ncol(expression)
    sapply(seq_len(ncol(expression)), function(j) {
      cv.glmnet(calls[, (j - 1) * width + seq_len(width)], expression[, j], foldid = folds[, 1])$lambda.min
    })
  },
  # The first `steps` penalties of the default path. Given them, every fold is fitted at those very penalties; by
  # default each fold has a path of its own, between whose points the predictions are interpolated.
  glmnet_cut = function(calls, expression, folds, steps) {
    n <- nrow(calls)
    largest <- apply(abs(crossprod(scale(calls), expression)), 2, max, na.rm = TRUE) / sqrt(n * (n - 1))
    sapply(seq_len(ncol(expression)), function(j) {
      penalties <- largest[j] * 0.01^((seq_len(steps[j]) - 1) / 99)
      cv.glmnet(calls, expression[, j], foldid = folds[, 1], lambda = penalties)$lambda.min
    })
  },
  glassofast = function(correlation, penalties) glassoFast(correlation, penalties)$wi,
  # One fold of a trait network: a flag for each trait's neighbours among all columns, then the held-out predictions.
  # Those are in closed form, which is quicker than bnlearn's own sampling.
  bnlearn = function(traits, calls, held_out, tier) {
    data <- as.data.frame(cbind(traits, calls))
    targets <- names(data)[seq_len(ncol(traits))]
    training <- data[held_out[, 1] == 0, ]
    sets <- lapply(targets, learn.nbr, x = training, method = "si.hiton.pc", test = "cor", alpha = 0.01)
    markers <- setdiff(unlist(sets), targets)
    training <- training[c(markers, targets)]
    graph <- hc(training, blacklist = tiers2blacklist(c(list(markers), unname(split(targets, tier[, 1])))))
    fitted <- bn.fit(graph, training)
    new <- data[held_out[, 1] == 1, names(training)]
    for (node in intersect(node.ordering(graph), targets)) new[[node]] <- predict(fitted, node, new)
    c(sapply(sets, function(set) names(data) %in% set), unlist(new[targets]))
  },
  # For each trait, every line's prediction and then its reliability.
  rrblup = function(calls, traits) {
    rownames(calls) <- seq_len(nrow(calls))
    kinship <- A.mat(calls - 1, min.MAF = 0)
    apply(traits, 2, function(y) {
      fit <- kin.blup(data.frame(line = rownames(calls), y = y), "line", "y", K = kinship, PEV = TRUE)
      c(fit$pred, 1 - fit$PEV / (fit$Vg * diag(kinship)))
    })
  },
  # The variances with lines random, and then the values of fixed lines at the average site.
  lme4 = function(labels, y) {
    book <- data.frame(lapply(setNames(as.data.frame(labels), c("line", "site", "rep", "block")), factor), y = y[, 1])
    design <- y ~ site + (1 | line:site) + (1 | site:rep) + (1 | site:rep:block)
    random <- lmer(update(design, ~ . + (1 | line)), book)
    fixed <- lmer(update(design, ~ 0 + line + .), book, contrasts = list(site = "contr.sum"))
    v <- VarCorr(random)
    c(v$line, v$`line:site`, v$`site:rep` + v$`site:rep:block`, sigma(random)^2, fixef(fixed)[seq_len(nlevels(book$line))])
  },
  matrixeqtl = function(calls, expression) {
    sliced <- function(table) {
      data <- SlicedData$new(t(table))
      data$ResliceCombined(2000)
      data
    }
    found <- suppressMessages(Matrix_eQTL_engine(
      sliced(calls), sliced(expression),
      output_file_name = NULL, pvOutputThreshold = 1e-5, verbose = FALSE
    ))
    found$all$neqtls
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
matrices <- lapply(arguments[-(1:2)], function(file) {
  values <- readBin(file, "double", file.size(file) / 8)
  matrix(values[-(1:2)], values[1], values[2])
})
seconds <- sum(system.time(result <- do.call(tasks[[arguments[1]]], matrices))[c("user.self", "sys.self")])
writeBin(as.double(c(seconds, result)), arguments[2])
