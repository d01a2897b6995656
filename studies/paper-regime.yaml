# The regime of Platanios et al. (2019): many epochs of long sentences. See docs/results.md.
# `--config mirror=FOLDER` names the folder that holds ted/.
grid:
  corpora: [ted]
  scorers: [rarity]
  pacings: [sqrt]
subwords: {size: 8192}
controls: true
