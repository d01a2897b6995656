# The built-in corpora, in the same form as `corpora:` in config.yaml.
# `{pair}`, `{source}` and `{target}` are filled in from an entry's `languages`.

demo:
  title: Synthetic French-English, generated from a small grammar
  synthetic: true
  licence: MIT, as part of gradatim
  languages: [fr, en]
  preset: micro
  train: [{file: data/demo/generated.tsv}]
  split: {dev: 300, test: 600}

fren:
  title: Tatoeba French-English
  licence: CC BY 2.0 FR
  citation: Tatoeba contributors (tatoeba.org), as selected by manythings.org
  languages: [fr, en]
  downloads:
    eng_-french.csv.zip:
      urls:
        - https://raw.githubusercontent.com/noelsj007/French-to-EnglishRNN/37b4f128423ad0e4901ba412ebceed1fa0996055/eng_-french.csv.zip
      checksum: sha256:d4cb191c9a3a5c65fc66fcdc490b814c183a5c96d88bb0510ed1b1a99b8b62d6
      members:
        eng_-french.csv: 4f3dc818dc6da409b119c0f67f091d688378d65588c10acc440eeeecd7556e3d
  train: [{archive: eng_-french.csv.zip, file: eng_-french.csv, encoding: utf-8}]
  expected: {train: 175621}

tatoeba:
  title: Tatoeba, OPUS release v2023-04-12
  licence: CC BY 2.0 FR
  citation: >-
    Tatoeba contributors (tatoeba.org). Jörg Tiedemann (2012), Parallel Data, Tools and Interfaces
    in OPUS, LREC
  downloads:
    "{pair}.txt.zip":
      urls: ["https://object.pouta.csc.fi/OPUS-Tatoeba/v2023-04-12/moses/{pair}.txt.zip"]
  train:
    - archive: "{pair}.txt.zip"
      "{source}": "Tatoeba.{pair}.{source}"
      "{target}": "Tatoeba.{pair}.{target}"
      encoding: utf-8

envi:
  title: IWSLT15 English-Vietnamese, as tokenised by Stanford
  preset: small
  licence: CC BY-NC-ND (TED, WIT3)
  citation: >-
    Cettolo et al. (2015), The IWSLT 2015 Evaluation Campaign. Luong and Manning (2015), Stanford
    Neural Machine Translation Systems for Spoken Language Domains
  languages: [en, vi]
  downloads:
    train-en-vi.tgz:
      urls:
        - https://raw.githubusercontent.com/stefan-it/nmt-en-vi/93193ddf269449c98495e3455b2bb261b4851234/data/train-en-vi.tgz
      members:
        train.en: c26dfeed74b6bf3752f5ca552f2412456f0de153f7c804df8717931fb3a5c78a
        train.vi: 707206edf2dc0280273952c7b70544ea8a1363aa69aaeb9d70514b888dc3067d
    dev-2012-en-vi.tgz:
      urls:
        - https://raw.githubusercontent.com/stefan-it/nmt-en-vi/93193ddf269449c98495e3455b2bb261b4851234/data/dev-2012-en-vi.tgz
      members:
        tst2012.en: b8fbcd0d4199d41276421d1f7228298df67dd9e2c5c134c2ee8cdf3ec27801e2
        tst2012.vi: 01004078b3f36b0c46e81b65fc6851230b3c823405c76d1d82ef3b786b512ff0
    test-2013-en-vi.tgz:
      urls:
        - https://raw.githubusercontent.com/stefan-it/nmt-en-vi/93193ddf269449c98495e3455b2bb261b4851234/data/test-2013-en-vi.tgz
      members:
        tst2013.en: 3860ce60bc5b85d96cc2d3d580cf1bc9d62440e939c1b964676d3607c4e8f1df
        tst2013.vi: 29af16842808da2812b8fd4d47fc05d082ba870e60ab7755090ad04b380994cd
  train: [{archive: train-en-vi.tgz, en: train.en, vi: train.vi, encoding: utf-8}]
  dev: [{archive: dev-2012-en-vi.tgz, en: tst2012.en, vi: tst2012.vi, encoding: utf-8}]
  test: [{archive: test-2013-en-vi.tgz, en: tst2013.en, vi: tst2013.vi, encoding: utf-8}]
  expected: {train: 133317, dev: 1553, test: 1268}

iwslt16-fren:
  title: IWSLT16 French-English
  preset: small
  licence: CC BY-NC-ND (TED, WIT3)
  citation: Cettolo et al. (2016), The IWSLT 2016 Evaluation Campaign
  languages: [fr, en]
  downloads:
    fr-en.tgz:
      urls:
        - https://raw.githubusercontent.com/HAOzj/GEC/8f1d261d22c6a667f26a0d26a5e3c715d250e046/.data/iwslt/fr-en.tgz
      checksum: git-blob:6a0b69b3bdf418e69c0488509b87721f3b521d0f
  train:
    - archive: fr-en.tgz
      fr: fr-en/train.tags.fr-en.fr
      en: fr-en/train.tags.fr-en.en
      encoding: utf-8
  dev:
    - archive: fr-en.tgz
      fr: fr-en/IWSLT16.TED.tst2013.fr-en.fr.xml
      en: fr-en/IWSLT16.TED.tst2013.fr-en.en.xml
  test:
    - archive: fr-en.tgz
      fr: fr-en/IWSLT16.TED.tst2014.fr-en.fr.xml
      en: fr-en/IWSLT16.TED.tst2014.fr-en.en.xml
  expected: {train: 220400, dev: 1026, test: 1305}

iwslt17-fren:
  title: IWSLT17 French-English
  preset: small
  licence: CC BY-NC-ND (TED, WIT3)
  citation: Cettolo et al. (2017), Overview of the IWSLT 2017 Evaluation Campaign
  languages: [fr, en]
  downloads:
    fr-en.tgz:
      urls:
        - https://raw.githubusercontent.com/hlt-mt/WIT3/e43615b79232e9cc0fccc76d90fd1c658146d29d/archive/2017-01-trnted/texts/fr/en/fr-en.tgz
      checksum: md5:19927da9de0f40348cad9c0fc61642ac
  train:
    - archive: fr-en.tgz
      fr: fr-en/train.tags.fr-en.fr
      en: fr-en/train.tags.fr-en.en
      encoding: utf-8
  dev:
    - archive: fr-en.tgz
      fr: fr-en/IWSLT17.TED.dev2010.fr-en.fr.xml
      en: fr-en/IWSLT17.TED.dev2010.fr-en.en.xml
  test:
    - archive: fr-en.tgz
      fr: fr-en/IWSLT17.TED.tst2015.fr-en.fr.xml
      en: fr-en/IWSLT17.TED.tst2015.fr-en.en.xml
  expected: {train: 232825, dev: 890, test: 1210}

ende:
  title: WMT16 English-German
  preset: base
  licence: Set by each part's publisher; see statmt.org/wmt16
  citation: Bojar et al. (2016), Findings of the 2016 Conference on Machine Translation
  languages: [en, de]
  downloads:
    training-parallel-europarl-v7.tgz:
      urls: [http://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz]
      checksum: sha256:0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
    training-parallel-commoncrawl.tgz:
      urls: [http://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz]
      checksum: sha256:c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
    training-parallel-nc-v11.tgz:
      urls: [http://data.statmt.org/wmt16/translation-task/training-parallel-nc-v11.tgz]
      checksum: sha256:cfe8ab047e05043476e498ee765c98e939c7b7d6d294e856344c84476b619d6a
    test-full.tgz:
      urls: [https://statmt.org/wmt14/test-full.tgz]
      checksum: md5:a8cd784e006feb32ac6f3d9ec7eb389a
    test.tgz:
      urls: [https://data.statmt.org/wmt16/translation-task/test.tgz]
      checksum: md5:3d809cd0c2c86adb2c67034d15c4e446
  train:
    - archive: training-parallel-europarl-v7.tgz
      en: training/europarl-v7.de-en.en
      de: training/europarl-v7.de-en.de
      encoding: utf-8
    - archive: training-parallel-commoncrawl.tgz
      en: commoncrawl.de-en.en
      de: commoncrawl.de-en.de
      encoding: utf-8
    - archive: training-parallel-nc-v11.tgz
      en: training-parallel-nc-v11/news-commentary-v11.de-en.en
      de: training-parallel-nc-v11/news-commentary-v11.de-en.de
      encoding: utf-8
  dev:
    - archive: test-full.tgz
      en: test-full/newstest2014-deen-src.en.sgm
      de: test-full/newstest2014-deen-ref.de.sgm
  test:
    - archive: test.tgz
      en: test/newstest2016-ende-src.en.sgm
      de: test/newstest2016-ende-ref.de.sgm
  expected: {dev: 3003, test: 2999}

# These two have no address to download from. Their tables go in the `mirror` folder, under ted/ and kftt/.
ted:
  title: TED subtitles, Traditional Chinese and English, split by talk
  preset: small
  licence: CC BY-NC-ND (TED)
  citation: TED and its volunteer translators (ted.com)
  languages: [zh, en]
  downloads: &in-the-mirror
    train.tsv.xz: {urls: [mirror]}
    dev.tsv.xz: {urls: [mirror]}
    test.tsv.xz: {urls: [mirror]}
  train: [{file: train.tsv.xz, encoding: utf-8}]
  dev: [{file: dev.tsv.xz, encoding: utf-8}]
  test: [{file: test.tsv.xz, encoding: utf-8}]
  expected: {train: 98917, dev: 1546, test: 2399}

kftt:
  title: The Kyoto Free Translation Task, Japanese-English
  preset: small
  licence: CC BY-SA 3.0
  citation: >-
    NICT, Japanese-English Bilingual Corpus of Wikipedia's Kyoto Articles. Neubig (2011), The Kyoto
    Free Translation Task
  languages: [ja, en]
  downloads: *in-the-mirror
  train: [{file: train.tsv.xz, encoding: utf-8}]
  dev: [{file: dev.tsv.xz, encoding: utf-8}]
  test: [{file: test.tsv.xz, encoding: utf-8}]
  expected: {train: 440288, dev: 1166, test: 1160}
