"""The numbers in R's serialisation format, which the manual "R Internals" describes.

A file is one item. An item starts with a word of flags, whose low byte is its type.
"""


class Type:
    """Plain numbers, since an enum's members take several times as long to reach."""

    SYMBOL = 1
    PAIR = 2
    CLOSURE = 3
    ENVIRONMENT = 4
    PROMISE = 5
    CALL = 6
    SPECIAL = 7
    BUILTIN = 8
    TEXT = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    COMPLEX = 15
    CHARACTER = 16
    DOTS = 17
    LIST = 19
    EXPRESSION = 20
    BYTECODE = 21
    POINTER = 22
    WEAK_REFERENCE = 23
    RAW = 24
    S4 = 25
    # The rest exist only in files.
    COMPACT = 238
    PAIR_WITH_ATTRIBUTES = 239
    CALL_WITH_ATTRIBUTES = 240
    BASE_ENVIRONMENT = 241
    EMPTY_ENVIRONMENT = 242
    SHARED_CODE_AGAIN = 243
    SHARED_CODE = 244
    PERSISTENT_NAME = 247
    PACKAGE = 248
    NAMESPACE = 249
    BASE_NAMESPACE = 250
    MISSING_ARGUMENT = 251
    UNBOUND = 252
    WORKSPACE = 253
    NULL = 254
    REFERENCE = 255


IS_OBJECT, HAS_ATTRIBUTES, HAS_TAG = 1 << 8, 1 << 9, 1 << 10
IS_LATIN1, IS_UTF8 = 1 << 14, 1 << 15
# On a variable whose every use calls a function.
IS_ACTIVE = 1 << 27

NA_INTEGER = -(2**31)
# R's NA is the NaN whose low half holds this number.
NA_PAYLOAD = 1954
NA_DOUBLE = 0x7FF << 52 | NA_PAYLOAD

NAMESPACE_PREFIX = "namespace:"
# On the stand-in that lets R call one of our builtins: which one it is.
BUILTIN_ATTRIBUTE = "formula_repl_builtin"
