# Rscript export_data.R FOLDER PACKAGE...
# Writes FOLDER/PACKAGE.json: every data set of the package, whole, with its attributes.
# record_data.py reads it.

quoted <- function(text) as.character(jsonlite::toJSON(enc2utf8(text), na = "null"))
single <- function(text) as.character(jsonlite::toJSON(enc2utf8(text), auto_unbox = TRUE))
array_of <- function(parts) paste0("[", paste(parts, collapse = ","), "]")
object_of <- function(parts) {
  keys <- vapply(as.character(names(parts)), single, "")
  paste0("{", paste(keys, parts, sep = ":", collapse = ","), "}")
}

cells <- function(x) {
  if (is.list(x)) return(array_of(vapply(x, encoded, "")))
  if (is.character(x)) return(quoted(x))
  text <- if (is.double(x)) sub("Inf", "Infinity", sprintf("%.17g", x)) else tolower(x)
  text[is.na(x) & !is.nan(x)] <- "null"
  array_of(text)
}

encoded <- function(x) {
  if (is.null(x)) return("null")
  if (inherits(x, "formula")) return(object_of(c(kind = '"formula"', text = single(deparse1(x)))))
  stopifnot(!isS4(x), typeof(x) %in% c("logical", "integer", "double", "character", "list"))
  attrs <- attributes(x)
  if (is.data.frame(x) && .row_names_info(x) < 0) attrs$row.names <- NULL
  # Code, pointers and a reader's notes are not data.
  attrs <- Filter(function(a) !inherits(a, c("function", "call", "externalptr", "col_spec")), attrs)
  attributes(x) <- NULL
  parts <- c(kind = single(typeof(x)), data = cells(x))
  if (length(attrs)) parts["attrs"] <- object_of(vapply(attrs, encoded, ""))
  object_of(parts)
}

export <- function(package, folder) {
  items <- data(package = package)$results[, "Item"]
  objects <- sub(" .*", "", items)
  files <- sub(".*\\((.*)\\)", "\\1", items)
  sets <- character()
  for (file in unique(files)) {
    loaded <- new.env()
    try(suppressWarnings(data(list = file, package = package, envir = loaded)))
    for (name in objects[files == file]) {
      value <- tryCatch(encoded(loaded[[name]]), error = function(e) "null")
      sets[name] <- object_of(c(file = single(file), value = value))
    }
  }
  about <- packageDescription(package)
  parts <- c(version = single(about$Version), licence = single(about$License), sets = object_of(sets))
  writeLines(object_of(parts), file.path(folder, paste0(package, ".json")), useBytes = TRUE)
}

args <- commandArgs(trailingOnly = TRUE)
for (package in args[-1]) export(package, args[1])
