"""The openxlsx package."""

PACKAGE = "openxlsx"
