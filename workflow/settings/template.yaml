# gradatim's settings. Everything here is an example: to use one, remove the "# " before its lines.
# docs/settings.md lists every key.

## Your corpus. Then: gradatim run reports/mine_rarity_sqrt.html
# corpora:
#   mine:
#     languages: [fr, en]             # source, target
#     train:
#       - {fr: news.fr, en: news.en}  # two aligned files
#       - {file: memory.tmx}          # or one file: TSV, CSV, JSON Lines, Parquet, TMX and more
#     test: [{fr: test.fr, en: test.en}]  # a missing dev or test set is split off train

## The model, and the budget that every arm gets. The presets include micro, tiny, small and base.
# train:
#   preset: tiny
#   steps: 4000

## Each arm is trained once for each seed. While a verdict is undecided, seeds are added up to max_seeds.
# seeds: [1, 2, 3]
# max_seeds: 8

## Also train on random scores and on the reverse order, to see whether the scores are the cause.
# controls: true

## Scorers with other settings. Then: gradatim run reports/mine_rarity-both_sqrt.html
# scorers:
#   rarity-both: {kind: rarity, side: both}
#   medical: {kind: domain, sample: {target: medical.en}}

## The share of the corpus admitted at first, and the update at which all of it is.
# curriculum:
#   initial: 0.01
#   steps: 2000                       # by default, taken from the baseline's dev curve

## The beam for the test sets.
# decode: {beam: 5}

## Many experiments on one page. Then: gradatim run reports/index.html
# grid:
#   corpora: [demo]
#   scorers: [length, rarity]
#   pacings: [linear, sqrt]

## Other training settings, each with its own pages. Then: gradatim run reports/wide/demo_rarity_sqrt.html
# variants:
#   wide: {width: 256}
