"""The demo grammar's words, commonest first."""

from typing import NamedTuple


class Noun(NamedTuple):
    french: str
    feminine: bool
    english: str


class Adjective(NamedTuple):
    masculine: str
    feminine: str
    english: str
    before_noun: bool


class Verb(NamedTuple):
    """A regular -er verb."""

    french_stem: str
    english: str
    english_past: str


def _entries(text: str) -> list[list[str]]:
    return [entry.split() for entry in text.split(",")]


def _nouns(text: str) -> list[Noun]:
    return [Noun(french, gender == "f", english) for french, gender, english in _entries(text)]


ACTORS = _nouns("""
    chat m cat, fille f girl, chien m dog, voisin m neighbour, mère f mother, garçon m boy,
    ami m friend, reine f queen, médecin m doctor, sœur f sister, frère m brother, tante f aunt,
    étudiant m student, chanteuse f singer, boulanger m baker, vache f cow, roi m king,
    infirmière f nurse, fermier m farmer, chèvre f goat, peintre m painter, danseuse f dancer,
    lapin m rabbit, soldat m soldier, poule f hen, marin m sailor, oncle m uncle, abeille f bee,
    pilote m pilot, tortue f turtle, juge m judge, singe m monkey, grenouille f frog,
    poète m poet, canard m duck, araignée f spider, berger m shepherd, cigogne f stork
""")
THINGS = _nouns("""
    livre m book, voiture f car, lettre f letter, table f table, pomme f apple, sac m bag,
    porte f door, vélo m bicycle, fleur f flower, chaise f chair, crayon m pencil, clé f key,
    lampe f lamp, ballon m ball, chemise f shirt, panier m basket, bouteille f bottle,
    miroir m mirror, assiette f plate, violon m violin, fenêtre f window, parapluie m umbrella,
    valise f suitcase, tambour m drum, échelle f ladder, citron m lemon, bougie f candle,
    oreiller m pillow, cuillère f spoon, camion m truck, corde f rope, billet m ticket,
    couverture f blanket, casque m helmet, plume f feather, coffre m chest, enclume f anvil
""")
PLACES = _nouns("""
    maison f house, jardin m garden, rue f street, village m village, école f school,
    cuisine f kitchen, parc m park, forêt f forest, musée m museum, gare f station,
    magasin m shop, usine f factory, théâtre m theatre, grange f barn, moulin m mill,
    vallée f valley, tunnel m tunnel, cabane f hut
""")
ADJECTIVES = [
    Adjective(masculine.lstrip("<"), feminine, english, masculine.startswith("<"))
    for masculine, feminine, english in _entries("""
        <petit petite small, rouge rouge red, <grand grande big, noir noire black,
        <joli jolie pretty, vert verte green, blanc blanche white, bleu bleue blue,
        étrange étrange strange, <bon bonne good, lourd lourde heavy, jaune jaune yellow,
        propre propre clean, <mauvais mauvaise bad, sale sale dirty, gris grise grey,
        célèbre célèbre famous, ordinaire ordinaire ordinary, élégant élégante elegant,
        mouillé mouillée wet, dangereux dangereuse dangerous, minuscule minuscule tiny,
        mystérieux mystérieuse mysterious, énorme énorme enormous, fragile fragile fragile
    """)
]
VERBS = [
    Verb(*entry)
    for entry in _entries("""
        aim like liked, trouv find found, regard watch watched, cherch seek sought,
        port carry carried, dessin draw drew, cach hide hid, lav wash washed, pouss push pushed,
        montr show showed, oubli forget forgot, gard keep kept, admir admire admired,
        touch touch touched, détest hate hated, tir pull pulled, apport bring brought,
        examin examine examined, attrap catch caught, remarqu notice noticed, évit avoid avoided,
        compt count counted, mesur measure measured, abandonn abandon abandoned
    """)
]
# Masculine, feminine, plural; then English singular and plural.
DETERMINERS = _entries("""
    le la les the the, un une des a some, mon ma mes my my, ce cette ces this these,
    notre notre nos our our
""")
ADVERBS = _entries("souvent often, toujours always, parfois sometimes, rarement rarely")
PREPOSITIONS = _entries("dans in, derrière behind, devant outside")
CONJUNCTIONS = _entries("et and, mais but, quand when, car because, donc so")
