"""Answers built on rules: recommendations, their evaluation, bundles and comparisons."""
