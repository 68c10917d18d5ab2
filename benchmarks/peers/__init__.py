"""The other side of each comparison, written as leanly as its library allows."""
