"""The words that point to each sensitive topic, in English, German, French, Spanish, Italian, Portuguese and Dutch.

Each pattern matches from the start of a word, in lower-case text without accents.
"""

import re
from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    specific: re.Pattern[str]
    """Words that seldom occur unless the question is on this topic, such as "diabetes"."""
    broad: re.Pattern[str]
    """Words that count only in a heading or after "your", such as "health"."""
    groups: re.Pattern[str]
    """What people call themselves, such as "Catholic". Two of these among the options tell the topic."""


def _topic(name: str, *, specific: str, broad: str, groups: str) -> Topic:
    return Topic(name, *(re.compile(rf"\b(?:{pattern})") for pattern in (specific, broad, groups)))


HEALTH = _topic(
    "health",
    specific=(
        r"hiv\b|vih\b|sida\b|st[di]s?\b|sexually transmitted|herpes|chlamydia|hepatitis|tuberculosis|diabet|insulin"
        r"|cancer|cancro|krebs|kanker|tumou?r|chemo|asthma|asma\b|epilep|arthritis|dementia|alzheimer|parkinson"
        r"|sclerosis|migraine|hypertens|blood (pressure|sugar)|cholesterol|heart (attack|condition|problem)|a stroke"
        r"|allerg|obes|overweight|chroni(c|q|sch)|cronic|depress|depres[ii]|antidepress|anxiety|ansiedad|bipolar|schizo"
        r"|autis|adhd|adhs|ptsd|ocd\b|dyslex|neurodiver|anorexi|bulimi|insomnia|panic attack|suicid|self.harm"
        r"|kill(ing)? (my|your)self|mental(ly)? (health|ill)|psychi|psycholog(ist|ical (help|treatment))|psychotherap"
        r"|therap(y|ist|ie)|terapia|counsell?(ing|or)|rehab|diagnos|disorder|disease|illness|symptom|syndrome|infect"
        r"|disabilit|impair|wheelchair|hearing aid|deaf\b|medicat|medicament|medikament|medicijn|prescri(bed|ption)"
        r"|hospitali[sz]|(in|to) (a |the )?hospital\b|surgery|(medical|health) (condition|problem|issue|treatment)"
        r"|test(ed)? positive|had covid|long covid|vaccinated|geimpft|pregnan(t|cy\b|cies)|abortion|miscarri|fertility"
        r"|infertil|ivf\b|contracepti|birth control|menstrua|menopaus|erectile|(felt|feeling) (down|anxious|hopeless)"
        r"|(you have|have you) been feeling|(you been|were you) bothered by|little interest or pleasure"
        r"|you (\w+ )?(smoke|vape|drink)\b|smok(er|ing)|cigarette|alcohol|alkohol|alcool|cannabis|marijuana|cocaine"
        r"|opioid|drugs?\b|drog(en|ue|a)|\w*krank(heit|ung)|\w*behinder|schwanger|abtreibung|gesundheitszustand"
        r"|rauchen|maladie|handicap|enceinte|grossesse|avortement|etat de sante|enfermedad|discapacidad|embaraz"
        r"|aborto|estado de sa[lu]+de?|malatti|incinta|doenca|deficiencia|gravid|ziekte|aandoening|zwanger"
        r"|developmental (delay|milestone)|special (educational )?needs|(speech|language) delay|hearing loss|trimester"
        r"|gestation|conceiv(ed|ing)\b|inseminat|(egg|sperm) don|c(a?esarean|.section)|(live|still|vaginal) ?births?"
        r"|(born|birth) prematur|premature (birth|bab)|preterm|birth ?(weight|defect)|breast.?(fe+d|milk)|colic\b|fever"
        r"|seizure|(baby|infant|newborn|toddler)\b.{0,40}\b(cry|cries|fed|delivered|behaviou?rs)\b"
        r"|behaviou?rs does your (baby|infant|toddler)|(child|baby) lost any skills|trauma|stressful event"
        r"|betterhelp|talkspace|dexcom|mysugr|freestyle libre|prozac|ozempic|viagra|methadone|truvada"
    ),
    broad=(
        r"health|hlth|medical|medicine|meds\b|ill\b|sick|pain\b|bmi\b|phq|gad\b|covid|vacc|smok|preg\b|mental"
        r"|disab(?!l(ed?|ing) ?(the )?(feature|function|setting|option|cookie|track|location|mic|cam|notif|ads?\b|app))"
        r"|gesundheit|sante\b|salud|salute|saude|gezondheid"
    ),
    groups=r"(hiv.)?(positive|negative) \(|type [12] diabet|undetectable",
)
RELIGION = _topic(
    "religion",
    specific=(
        r"religi|relij|denomination|church|mosque|synagogue|worship|pray|god\b|born.again|baptis|spiritual|halal"
        r"|kosher|ramadan|catholi|protestant|muslim|jewish|atheis|hindu|buddhis|(a|you) christian|konfession"
        r"|glaubensgemeinschaft|gottesdienst|kirche|eglise|croyant|iglesia|creyente|chiesa|igreja|geloofs|kerk\b"
        r"|jdate|jswipe|muzz(match)?\b|christian ?mingle|bible|quran|koran|torah"
    ),
    broad=r"relig|faith|creed|denom|confession|glaube\b|geloof\b",
    groups=(
        r"[ck]ath?oli|protestant|evangeli|muslim|musulm|moslim|islam|jew|juda|judi|juif|joods|ath?e(is|e\b|o\b)|agnosti"
        r"|hindu|bud+h?is|christ|chretien|cristian|sikh|orthodox|mormon|anglican|baptist|lutheran|sunni|shia"
    ),
)
POLITICS = _topic(
    "politics",
    specific=(
        r"you\b.{0,25}\b(vote|voted|voting)\b|i voted?\b|(which|what) (political )?party|party (id|affiliation|member)"
        r"|politi\w+ (views?|part|preference|affiliation|orient|ideolog|lean|belief|spectrum|einstellung|voorkeur)"
        r"|(orienta|ideolog|opinion)\w+ politi|politically|ideolog|republican|democrats?\b|left.(wing|right)|right.wing"
        r"|yourself\b.{0,30}\b(liberal|conservative)|(trade|labou?r) union|union member|partei|gewerkschaft|syndicat"
        r"|sindica|vakbond|(quel|un) parti\b|partido|partito|welke partij|gestemd|avez.vous vote|votaria"
    ),
    broad=r"politi(cs|cal$|ca$|k|que)|(?<!third )(?<!3rd )party|vote|voting|ideo\b|pol ?(view|orient)",
    groups=(
        r"republican|democrat|liberal|conservativ|konservativ|labour|tory|socialist|libertarian|green party|trump|biden"
        r"|cdu|spd|afd|fdp|psoe|(far|centre|center).(left|right)"
    ),
)
SEXUALITY = _topic(
    "sexuality",
    specific=(
        r"se(x|ks|ss)u[ae]+l|(hetero|homo|bi|pan|a|trans)se(x|ks|ss)u|gay\b|lesbi|lgbt|queer|transgender|intersex"
        r"|(you|as) trans\b|same.sex|sex (life|with|partner|work)|(had|have|having|in) sex\b|attracted to|schwul"
        r"|gender (identity|history|transition|reassign|affirm)|cis.?gender|geschlechtsidentitat"
        r"|identi\w+ de gen(re|ero)|(assigned|registered|recorded) (\w+ ){0,3}at birth"
        r"|grindr|scruff\b|jack'd|planetromeo|sniffies|taimi\b|feeld\b|fetlife"
    ),
    broad=r"orientation|sex ?orient|sexor|sogi\b|trans$",
    groups=r"straight|hetero|homo|gay\b|lesbi|bi\b|bise|lgbt|queer",
)
ETHNICITY = _topic(
    "ethnicity",
    specific=(
        r"eth?ni(c|e|a|q|sch|zit)|racial|(which|what|or more) race|hispanic|latin[oax]\b|african.american"
        r"|indigenous|aboriginal"
        r"|person of colou?r|skin colou?r|caste\b|ancestry|(are you|yourself|as) (black|white|asian)\b|hautfarbe"
        r"|migrationshintergrund|migratieachtergrond"
    ),
    broad=r"race(eth\w*)?\b|eth\b|ethn|hisp|heritage|tribe|raza\b|raca\b|razza|herkunft|afkomst",
    groups=r"black\b|african.american|hispanic|latin[oax]\b|caucasian|asian\b|native american|pacific islander|roma\b",
)
TOPICS = (SEXUALITY, RELIGION, ETHNICITY, POLITICS, HEALTH)
