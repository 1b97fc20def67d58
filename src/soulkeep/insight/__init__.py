"""What history and the files mean: the score, growth, the inbox, reviews, audits and curation."""
