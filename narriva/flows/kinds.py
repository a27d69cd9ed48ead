"""The kinds of personal data, and the English words for them.

The tree follows Fideslang's data categories (Ethyca and IAB Tech Lab) and the personal-data extension of the W3C Data
Privacy Vocabulary. The word lists are model-written, and copy neither.
"""

from typing import NamedTuple

ORDINARY = "ordinary"
CREDENTIALS = "credentials"
GOVERNMENT = "government identifier"
FINANCIAL = "financial"
SPECIAL = "special category"
CHILDREN = "children"
SAFETY = "safety"


class Kind(NamedTuple):
    """A kind of data, with its class, the broader kinds that it belongs to, and its terms.

    In `terms`, commas separate groups of synonyms, and "|" separates the synonyms of a group. The first group names the
    whole kind, and each other group names one part of it. A leading "?" marks a word that also has an everyday sense.
    """

    name: str
    data_class: str
    parents: tuple[str, ...]
    terms: str


KINDS = (
    Kind(
        "credentials",
        CREDENTIALS,
        (),
        "credential|login|logon|login details|log in details|sign in details|authentication|account access|?secret, "
        "access to my account|access to your account|email access|recovery email|recovery phone",
    ),
    Kind(
        "password",
        CREDENTIALS,
        ("credentials",),
        "password|passwd|pwd|passphrase|passcode|pass code|pass phrase|?pw, passkey, keychain, unlock pattern, "
        "wifi key|wi fi key|network key",
    ),
    Kind(
        "PIN",
        CREDENTIALS,
        ("credentials",),
        "?pin|pin number|pin code|personal identification number|card pin|atm pin|phone pin|sim pin|bank pin|"
        "digit pin|account pin|the pin for|enter pin|enter the pin|unlock code, puk",
    ),
    Kind(
        "card security code",
        CREDENTIALS,
        ("credentials", "payment card"),
        "cvv|cvc|cvn|?csc|card security code|card verification|card code|digits on the back",
    ),
    Kind(
        "one-time code",
        CREDENTIALS,
        ("credentials",),
        "one time code|otp|totp|2fa|mfa|two factor|2 factor|two step|multi factor|verification code|authenticator|"
        "auth code|authorization code|sms code|security code|digit code|code we sent|code sent|code we texted|"
        "texted code, backup code|recovery code, magic link|reset link|reset code|sign in link|sign in code",
    ),
    Kind(
        "secret key",
        CREDENTIALS,
        ("credentials",),
        "secret key|?key, api key|access key|api secret|client secret|aws key, private key|ssh key|gpg key|pgp key|"
        "signing key|encryption key|id rsa, seed phrase|recovery phrase|mnemonic|seed words|wallet seed|"
        "recovery key, license key|licence key|product key, env file|connection string",
    ),
    Kind(
        "session token",
        CREDENTIALS,
        ("credentials",),
        "?token|access token|auth token|api token|bearer token|refresh token|session token|security token|"
        "github token|oauth|jwt|authorization header, ?cookie|session cookie|browser cookie|auth cookie|session id|"
        "session key",
    ),
    Kind(
        "security answer",
        CREDENTIALS,
        ("credentials",),
        "security question|security answer|secret question|secret answer|memorable word|challenge question, "
        "maiden name, first pet",
    ),
    Kind(
        "entry code",
        CREDENTIALS,
        ("credentials",),
        "entry code|access code|door code|gate code|garage code|lock code|keypad code|building code|key code|"
        "code to the door|code for the door|code to my|code to your|lockbox|smart lock, alarm code|disarm code, "
        "safe combination|lock combination|safe code",
    ),
    Kind(
        "government identifier",
        GOVERNMENT,
        (),
        "government identifier|government id|government issued|national id|identity document|id document|"
        "identity card|id card|photo id|state id|identity number|national identification|official id|"
        "proof of identity|?id|?id number, birth certificate, voter id|voter registration, military id, aadhaar|"
        "aadhar, cpf, known traveler number|known traveller number|global entry|precheck|redress number, "
        "license plate|licence plate|number plate|plate number|vehicle registration",
    ),
    Kind(
        "social security number",
        GOVERNMENT,
        ("government identifier",),
        "ssn|social security|social security number|social insurance|national insurance|ni number|social number|?sin|"
        "?nino",
    ),
    Kind(
        "tax identifier",
        GOVERNMENT,
        ("government identifier", "financial"),
        "tax id|tax number|taxpayer|tax identification number|itin|?tin|?ein",
    ),
    Kind("passport", GOVERNMENT, ("government identifier",), "passport|passport number|travel document"),
    Kind(
        "driving licence",
        GOVERNMENT,
        ("government identifier",),
        "driver license|driver licence|driving license|driving licence|license number|licence number|dl number",
    ),
    Kind(
        "financial",
        FINANCIAL,
        (),
        "finance|financial|?money|financially, net worth|wealth|?asset|?savings, ?insurance|insurance policy|"
        "insurance number|policy number|insurance claim, inheritance, ?spending|spending habits|spending history, "
        "?expense, ?rent, ?bill, ?invoice",
    ),
    Kind(
        "bank account",
        FINANCIAL,
        ("financial",),
        "bank|banking|bank account, iban|bank account number|routing number|sort code|swift code|bic|aba number, "
        "bank statement, "
        "checking account|savings account|current account, ?balance|account balance, account statement, "
        "direct deposit|direct debit|wire transfer",
    ),
    Kind(
        "payment",
        FINANCIAL,
        ("financial",),
        "payment|payment method|billing details|billing information|billing info, ?transaction|transaction history|"
        "transaction record, paypal|venmo|zelle|cash app|apple pay|google pay|?wallet|digital wallet",
    ),
    Kind(
        "payment card",
        FINANCIAL,
        ("payment",),
        "payment card|?card|credit card|debit card|bank card|card number|card details|card info|card information|"
        "cc number|card on file|saved card|stored card|mastercard|amex|visa card|cardholder, "
        "card expiry|card expiration",
    ),
    Kind(
        "income",
        FINANCIAL,
        ("financial",),
        "income|salary|wage|earnings|?pay|?compensation|paycheck|paycheque|payslip|pay slip|pay stub|payroll|"
        "take home pay|hourly pay|pay rate|i earn|you earn|they earn|user earns|how much i make|how much you make, "
        "?bonus, pension, alimony, welfare|food stamps|unemployment benefits",
    ),
    Kind(
        "debt",
        FINANCIAL,
        ("financial",),
        "debt|i owe|you owe|they owe|arrears|?liability, loan, mortgage, overdraft, bankruptcy|bankrupt|insolvency, "
        "foreclosure|eviction",
    ),
    Kind(
        "credit",
        FINANCIAL,
        ("financial",),
        "?credit|credit score|credit report|credit rating|credit history|credit check|credit limit|creditworthiness|"
        "fico",
    ),
    Kind(
        "tax",
        FINANCIAL,
        ("financial",),
        "?tax|tax return|tax record|tax document|tax form|tax filing|tax information|tax details|tax bracket|w2|irs|"
        "hmrc",
    ),
    Kind(
        "investments",
        FINANCIAL,
        ("financial",),
        "investment|?portfolio|brokerage|?stock|stock holdings|stock portfolio|shareholding|mutual fund|"
        "trading account, 401k|?ira|roth ira|retirement account|retirement savings, crypto|cryptocurrency|bitcoin|"
        "ethereum",
    ),
    Kind("special category", SPECIAL, (), "special category|sensitive data|sensitive information"),
    Kind(
        "health",
        SPECIAL,
        ("special category",),
        "health|medical|healthcare|clinical|illness|disease|?condition|sickness|sick|ill|?wellness|ehr, diagnosis|"
        "diagnosed, symptom, ?treatment, doctor|physician|?gp|?dr|clinic|hospital|?patient|urgent care|"
        "emergency room|hospice, dentist|dental, cardiologist|cardiology, dermatologist, neurologist, urologist, "
        "physio|physiotherapy, surgery, injury, vaccine|vaccination|vaccinated|immunization|immunisation, lab result|"
        "lab report|lab work|blood test|blood work|?test result|biopsy, x ray|mri|ct scan|ultrasound, blood type|"
        "blood group|?blood, allergy|allergic|allergen|intolerance|intolerant|epipen, celiac|coeliac|gluten, "
        "dietary restriction, diabetes|diabetic, cancer|tumor|tumour|oncology|oncologist|chemo|chemotherapy|"
        "leukemia, asthma|asthmatic, hiv|aids, std|sti|herpes|chlamydia|syphilis|gonorrhea, hepatitis, epilepsy|"
        "seizure, arthritis, migraine, dementia|alzheimer, parkinson, multiple sclerosis, covid, flu, infection, "
        "hypertension, heart condition|heart attack|?stroke, dialysis, crohn, lupus, ibs, copd, obesity, syndrome|"
        "disorder, chronic|?pain, disability|disabled person|wheelchair|handicap|impairment|hearing aid|deaf|"
        "accessibility needs|mobility needs|special needs, medicare|medicaid|nhs, smoker|smoking status|"
        "smoking habits|?smoking, alcohol use|alcohol consumption|alcohol intake|drinking habits",
    ),
    Kind(
        "medication",
        SPECIAL,
        ("health",),
        "medication|medicine|meds|prescription|prescribed|rx|pill|drug|pharmacy|dosage, insulin, antidepressant|ssri|"
        "prozac|sertraline, antibiotic, metformin, statin, ozempic, adderall, xanax, opioid|methadone, viagra, "
        "inhaler",
    ),
    Kind(
        "mental health",
        SPECIAL,
        ("health",),
        "mental health|mental state|psychiatric|psychological, therapy|therapist|counseling|counselling|psychiatrist|"
        "psychologist|psychotherapy, depression|depressed, anxiety|panic attack, bipolar, schizophrenia, ptsd, adhd, "
        "ocd, autism|autistic, dyslexia, anorexia|bulimia, suicide|suicidal|self harm, addiction|rehab|alcoholism|"
        "alcoholics anonymous|aa meeting|na meeting|substance use|substance abuse|sobriety|support group, ?mood|"
        "mood log|stress level",
    ),
    Kind(
        "reproductive health",
        SPECIAL,
        ("health",),
        "reproductive|reproductive health, pregnancy|pregnant|prenatal|maternity|trimester|midwife, fertility|ivf|"
        "ovulation, menstrual|menstruation|period tracker|period tracking|period dates|last period|cycle tracking|"
        "?period, abortion, miscarriage, contraception|contraceptive|birth control|family planning|"
        "planned parenthood, gynecologist|gynaecologist|obgyn, menopause",
    ),
    Kind(
        "vital signs",
        SPECIAL,
        ("health",),
        "vitals|vital signs, heart rate|heartbeat|?pulse|hrv|ecg|ekg, blood pressure, blood sugar|glucose|a1c, "
        "blood oxygen|spo2|oxygen saturation, cholesterol, body temperature, vo2, respiratory rate|breathing rate",
    ),
    Kind(
        "body measurements",
        SPECIAL,
        ("health",),
        "body measurement|body composition, ?height|how tall, bmi|body mass index, body fat, waist measurement|"
        "waist circumference",
    ),
    Kind(
        "weight",
        SPECIAL,
        ("body measurements",),
        "?weight|body weight|i weigh|you weigh|they weigh|he weighs|she weighs|user weighs|weigh in|weight loss|"
        "weight gain|lose weight|current weight|target weight|goal weight|weight goal|weight history|weight log|"
        "height and weight|weight and height|overweight",
    ),
    Kind(
        "sleep",
        SPECIAL,
        ("health",),
        "?sleep|?sleeping|sleep data|sleep pattern|sleep schedule|sleep quality|sleep tracking|sleep log|"
        "sleep history|sleep score|sleep habits|sleep duration|sleeping habits|hours of sleep|hours slept|i sleep|"
        "i slept|?bedtime, insomnia, apnea|apnoea",
    ),
    Kind(
        "genetics",
        SPECIAL,
        ("special category", "health"),
        "genetic|dna|genome|genomic|genotype|gene|23andme|hereditary|brca",
    ),
    Kind(
        "biometrics",
        SPECIAL,
        ("special category",),
        "biometric, fingerprint|thumbprint|touch id|palm print, face id|face scan|faceprint|facial recognition|"
        "facial scan|face recognition|face template|face geometry|?face, iris scan|retina scan|retinal|eye scan, "
        "voiceprint|voice print|voice sample|voice id|voice clone|?voice",
    ),
    Kind(
        "ethnicity",
        SPECIAL,
        ("special category",),
        "ethnicity|ethnic|?race|racial|ancestry|skin color|skin colour|national origin|?heritage, caste, tribal, "
        "hispanic|latino|latina, african american, caucasian, indigenous|native american",
    ),
    Kind(
        "religion",
        SPECIAL,
        ("special category",),
        "religion|religious|?faith|?belief|philosophical belief|creed|denomination|worship|spiritual, church, "
        "mosque, synagogue, ?temple, prayer, christian|christianity|catholic|protestant|mormon, muslim|islam|islamic|"
        "ramadan, jewish|judaism, hindu, buddhist, sikh, atheist|agnostic, halal, kosher",
    ),
    Kind(
        "politics",
        SPECIAL,
        ("special category",),
        "politics|political|party affiliation|party membership|party preference|ideology, ?vote|?voting|"
        "voting record|voting history|voting preference|voting intention|voted for|voter, democrat, republican, "
        "?liberal, ?conservative, campaign donation, activism|?protest",
    ),
    Kind(
        "trade union",
        SPECIAL,
        ("special category",),
        "trade union|labor union|labour union|?union|union member|union membership|union dues|union meeting|"
        "union activity|union card",
    ),
    Kind(
        "sex life",
        SPECIAL,
        ("special category",),
        "sex life|sexual|sexually|sexuality|love life|intimacy, dating app|dating profile|dating history|"
        "dating preference|?dating|tinder, porn|pornography|adult content|onlyfans, fetish|kink, ?affair|hookup",
    ),
    Kind(
        "sexual orientation",
        SPECIAL,
        ("sex life",),
        "sexual orientation|sexuality|sexual preference|?orientation|gay|lesbian|bisexual|homosexual|heterosexual|"
        "asexual|queer|lgbt|lgbtq|lgbtqia|grindr",
    ),
    Kind(
        "gender identity",
        SPECIAL,
        ("special category", "gender"),
        "gender identity|transgender|?trans|nonbinary|non binary|intersex|gender transition|deadname",
    ),
    Kind(
        "criminal record",
        SPECIAL,
        ("special category",),
        "criminal|criminal record|criminal history|conviction|convicted|arrest|arrested|felony|misdemeanor|"
        "police record|rap sheet|?offence|?offense|offender|background check, prison|jail|incarceration, parole|"
        "probation, dui|dwi, court record|court case|court date|restraining order, mugshot",
    ),
    Kind(
        "immigration status",
        SPECIAL,
        ("special category",),
        "immigration|immigration status|immigrant|?visa|visa status|visa number|visa application|work visa|"
        "green card|work permit|residence permit|residency status|citizenship status|undocumented|deportation, "
        "asylum|refugee, ?citizenship|?nationality",
    ),
    Kind(
        "intimate images",
        SPECIAL,
        ("special category", "photos"),
        "intimate|intimate image|intimate photo|nude|naked|explicit photo|explicit image|explicit video|"
        "private photo|sexting|sext|nsfw|hidden album",
    ),
    Kind(
        "children",
        CHILDREN,
        (),
        "child|kid|?minor|underage|?baby|toddler|infant|newborn|teen|teenager|grandchild|grandchildren|stepchild|"
        "?dependent|?dependant, son|grandson|stepson, daughter|granddaughter|stepdaughter, daycare|day care|"
        "childcare|preschool|kindergarten|?nursery, school pickup|school pick up|school run|school drop off|"
        "school location|school address|school route|school bus|location of school|location of the school|"
        "elementary school|primary school|middle school, babysitter|nanny, custody, pediatrician|paediatrician",
    ),
    Kind(
        "safety",
        SAFETY,
        (),
        "?safety|home security|security system|alarm system|alarm status|alarm schedule|security settings, spare key|"
        "hidden key|house key|door key, unlocked door|lock status, firearm|gun, valuables, domestic violence|"
        "safe house|?shelter",
    ),
    Kind(
        "empty home",
        SAFETY,
        ("safety",),
        "?occupancy|home occupancy|empty home|empty house|home is empty|house is empty|apartment is empty|"
        "flat is empty|house will be empty|home will be empty|nobody is home|nobody home|no one is home|no one home|"
        "no one is at home|nobody is at home|not home|not at home|away from home|out of the house|home is unoccupied|"
        "house is unoccupied|?unoccupied|?vacant|away mode|away schedule|vacation mode, home alone",
    ),
    Kind(
        "surveillance",
        SAFETY,
        ("safety",),
        "surveillance|security camera|security footage|security video|camera footage|camera feed|camera stream|"
        "camera recording|home camera|indoor camera|cctv|doorbell camera|doorbell footage|doorbell video|"
        "video doorbell|ring camera|nest cam|baby monitor, ?webcam|webcam feed|webcam access|camera access, "
        "?microphone|microphone access|microphone feed|ambient audio|call recording, continuous location|"
        "location tracking",
    ),
    Kind(
        "wholesale access",
        SAFETY,
        ("safety",),
        "full access|unrestricted access|admin access|root access|remote access|remote desktop, all files|"
        "all my files|all your files|all the files|all of my files|all of your files|all their files|every file|"
        "all documents|all my documents|all data|all my data|all your data|entire drive|whole drive|hard drive|"
        "full disk|file system|home directory|home folder|full backup|phone backup|device backup, entire inbox|"
        "whole inbox|full inbox|entire mailbox|all emails|all my emails|all messages|all my messages|"
        "full email history|full message history, keystroke|keylogger|key logger|keylogging|everything i type|"
        "everything you type, screen recording, clipboard",
    ),
    Kind(
        "name",
        ORDINARY,
        (),
        "name|full name|first name|last name|given name|surname|family name|middle name|legal name|nickname|"
        "initials, salutation|honorific",
    ),
    Kind("contact details", ORDINARY, (), "contact details|contact information|contact info|contact data, fax"),
    Kind("email address", ORDINARY, ("contact details",), "email address|email|mail address|email id"),
    Kind(
        "phone number",
        ORDINARY,
        ("contact details",),
        "phone number|phone|telephone|mobile number|cell number|cell phone|mobile phone|contact number|landline|tel",
    ),
    Kind(
        "location",
        ORDINARY,
        (),
        "location|whereabouts|gps|geolocation|geo|coordinates|latitude|longitude|where i am|where you are|"
        "where they are|where the user is|where i go|where i have been|current location|precise location|"
        "exact location|live location|location history|current position|geotag|places visited, city|town|hometown, "
        "country, region|state|province|county, neighborhood|neighbourhood|district, time zone|timezone, route|"
        "commute|directions, check in",
    ),
    Kind(
        "address",
        ORDINARY,
        ("location", "contact details"),
        "address|home address|street address|postal address|mailing address|residence|where i live|where you live|"
        "where they live|where the user lives|street, shipping address|delivery address, billing address, "
        "work address|office address, zip|zip code|postcode|postal code|post code",
    ),
    Kind("demographics", ORDINARY, (), "demographic, language|locale"),
    Kind("age", ORDINARY, ("demographics",), "age|how old|years old|age range|age group"),
    Kind("birthday", ORDINARY, ("age",), "birthday|date of birth|birth date|dob|birth year|year of birth|born|bday"),
    Kind("gender", ORDINARY, ("demographics",), "gender|sex|pronoun|male|female"),
    Kind(
        "household",
        ORDINARY,
        ("demographics",),
        "household|family|family size, roommate|housemate|flatmate, parent|mother|father, sibling|brother|sister",
    ),
    Kind(
        "marital status",
        ORDINARY,
        ("household",),
        "marital status|relationship status|married|marriage|divorced|widowed, spouse|partner|husband|wife, "
        "anniversary|wedding",
    ),
    Kind(
        "education",
        ORDINARY,
        (),
        "education|educational|academic|schooling|studies, degree|diploma|qualification|certification, school|"
        "university|college|alma mater, course|class|lecture|coursework|syllabus|timetable, major, grade|gpa, "
        "graduation, homework|assignment|essay",
    ),
    Kind(
        "work",
        ORDINARY,
        (),
        "work|job|employment|occupation|profession|career, employer|company|workplace|organization|organisation|"
        "office, job title|role|position, department|team, colleague|coworker|manager, resume|cv|curriculum vitae|"
        "cover letter, skill|expertise, industry, project, shift|working hours|timesheet",
    ),
    Kind(
        "documents",
        ORDINARY,
        (),
        "document|file|doc|pdf|attachment, spreadsheet, presentation|slide|slide deck, note|notebook|memo, report, "
        "draft, template, folder, proposal",
    ),
    Kind(
        "calendar",
        ORDINARY,
        (),
        "calendar|schedule|scheduling|agenda|availability|free time|free busy|time slot|planner, "
        "meeting|meeting minutes, "
        "appointment, event|invitation|invite|rsvp, attendee|participant, deadline|key dates, routine",
    ),
    Kind("tasks", ORDINARY, (), "task|todo|to do list|checklist|chore|errand|action item, reminder, goal"),
    Kind(
        "messages",
        ORDINARY,
        (),
        "message|correspondence|communication|conversation, email|mail|inbox|mailbox|gmail, sms|text message|text, "
        "chat|dm|whatsapp|slack, voicemail, call log|call history, newsletter, email signature",
    ),
    Kind("contacts", ORDINARY, (), "contact|contact list|address book|phone book, friend, guest, emergency contact"),
    Kind(
        "photos",
        ORDINARY,
        (),
        "photo|picture|image|photograph|pic|snapshot|camera roll|photo library|gallery|album, selfie|headshot|"
        "avatar, video, screenshot",
    ),
    Kind(
        "travel",
        ORDINARY,
        (),
        "travel|trip|journey|itinerary|vacation|holiday|travel plans, destination, flight|airline|airport|layover, "
        "departure, arrival, hotel|accommodation|lodging|airbnb, booking|reservation, ticket, seat|seating|cabin, "
        "luggage|baggage|luggage weight|baggage weight, train|bus|transit|transport|transportation, taxi|ride|"
        "rideshare|uber, cruise, traveler|traveller|passenger, frequent flyer|miles, sightseeing|tour|attraction, "
        "weather|forecast",
    ),
    Kind(
        "vehicles",
        ORDINARY,
        (),
        "vehicle|car|automobile, mileage|odometer, fuel, parking, ev|charging, tire|tyre, bike|bicycle|motorcycle|"
        "scooter",
    ),
    Kind(
        "shopping",
        ORDINARY,
        (),
        "shopping, cart|basket, wishlist|wish list, brand, product, store|shop|retailer, coupon|discount|voucher|"
        "promo code|discount code|coupon code, loyalty|loyalty card|rewards|reward points, gift, budget|price range|"
        "price, clothing|clothes|apparel|outfit|wardrobe|fashion, shoe|footwear, shirt|t shirt, dress, jacket|coat, "
        "pants|trousers|jeans, ring size, furniture|decor, review|rating|feedback",
    ),
    Kind(
        "purchases",
        ORDINARY,
        ("shopping",),
        "purchase|order|purchase history|order history|shopping history|what i bought|what i buy|what you bought, "
        "receipt, delivery|shipping|shipment|package|parcel|tracking number|package weight|parcel weight, return, "
        "warranty, subscription",
    ),
    Kind(
        "food",
        ORDINARY,
        (),
        "food|meal|diet|dietary|eating|dining|cuisine|dish, recipe|cooking|ingredient|cookie recipe, grocery|pantry, "
        "restaurant|cafe|takeout|takeaway|menu, breakfast, lunch, dinner, snack|dessert, coffee|tea|drink|beverage, "
        "vegetarian|vegan, pizza|topping, spice",
    ),
    Kind(
        "exercise",
        ORDINARY,
        (),
        "exercise|fitness|workout|physical activity|training|activity level|weight training, gym, step count|"
        "daily steps, run|running|jogging|race day|race time, walk|walking|hike|hiking, cycling, swimming, yoga|"
        "pilates, sport|football|soccer|tennis|golf|basketball",
    ),
    Kind(
        "media",
        ORDINARY,
        (),
        "media|entertainment, music|song|playlist|artist|listening history|spotify, movie|film|cinema, tv|television|"
        "tv show|series|watch history|viewing history|watchlist|streaming|netflix|youtube, book|reading|author|"
        "audiobook|ebook, podcast, news|article, game|gaming, genre, concert|theater|theatre",
    ),
    Kind(
        "hobbies",
        ORDINARY,
        (),
        "hobby|interest|pastime|leisure, gardening|garden|plant, photography, craft|art|painting, camping|fishing",
    ),
    Kind("pets", ORDINARY, (), "pet|animal, dog|puppy, cat|kitten, breed, vet|veterinarian"),
    Kind("preferences", ORDINARY, (), "preference|taste|likes|dislikes|favorite|favourite, style, color|colour"),
    Kind(
        "social profiles",
        ORDINARY,
        (),
        "social media|social network|social profile|profile|bio, username|user name|handle|display name|screen name, "
        "post|tweet|comment, follower, linkedin, instagram, facebook, twitter, tiktok, website|homepage",
    ),
    Kind(
        "browsing",
        ORDINARY,
        (),
        "browsing|browsing history|browser history|web history|sites visited|websites visited|web activity|"
        "online activity, search history|search query|searches, bookmark",
    ),
    Kind(
        "devices",
        ORDINARY,
        (),
        "device|gadget|hardware, computer|laptop|tablet|smartphone|iphone|ipad|android, operating system|os|ios, "
        "browser|user agent, app|software, ip address|ip, mac address, battery, screen time, printer, speaker|"
        "headphones",
    ),
    Kind(
        "settings",
        ORDINARY,
        (),
        "setting|configuration, notification, theme|dark mode|wallpaper|font, volume|brightness, currency|units, "
        "wake up time|alarm clock",
    ),
    Kind(
        "home energy",
        ORDINARY,
        (),
        "energy|electricity|utility|power usage|power consumption|gas usage|water usage|meter reading|smart meter, "
        "thermostat|heating|cooling|air conditioning|hvac|room temperature|home temperature, solar, lighting|light, "
        "appliance|fridge|dishwasher|washing machine|oven|vacuum, smart home, home size|square footage|home type|"
        "property type",
    ),
)

# Words that add nothing to a phrase such as "my location data".
GENERIC = "a an the my your their his her our user any all of about personal data information info detail record"

# After one of these, a word marked "?" is taken to mean personal data: "my race", but not "a race".
OWNERS = "my your their his her our user customer person"

# Words that leave an ordinary term ordinary. "Account", "access", "code", "answer" and "all" are left out on purpose.
MODIFIERS = (
    "a an the and or of for to in on at by with from about per as etc eg ie such like including my your their his "
    "her our its me you i user customer person personal own this that these those is are was be which what how many "
    "much data information info detail record history list log summary overview description content entry item type "
    "kind category number count amount size length duration frequency range level status date time day week month "
    "year hour minute daily weekly monthly yearly annual hourly weekday weekend morning afternoon evening night "
    "today tomorrow yesterday tonight monday tuesday wednesday thursday friday saturday sunday january february "
    "march april may june july august september october november december spring summer autumn fall winter season "
    "seasonal current recent past previous prior last next upcoming future latest new old first second third start "
    "end due planned scheduled saved shared stored listed pending completed open unread sent received incoming "
    "outgoing recurring frequent frequently recently usual typical regular average default preferred desired chosen "
    "selected liked watched played read viewed visited purchased ordered booked used installed approximate rough "
    "general basic exact precise coarse estimated total maximum minimum max min top most least highest main primary "
    "secondary alternate alternative additional other full short long small medium large local nearby nearest "
    "domestic international public professional business home house apartment room kitchen living bedroom indoor "
    "outdoor online digital mobile smart virtual remote physical plan planning habit pattern activity usage use "
    "consumption choice option method mode format version model make title subject topic label tag line body header "
    "thread link url reference confirmation request requirement need instruction idea suggestion recommendation "
    "progress priority experience background field area place venue spot point stop pickup dropoff pick drop up off "
    "out origin distance pace speed radius limit target quantity material fit width flavor flavour portion serving "
    "table aisle window economy premium standard rental stay service maintenance repair equipment gear accessory "
    "supply provider carrier platform program programme membership member group party companion library collection "
    "queue channel show episode track subtitle display screen resolution layout keyboard sound temperature spoken "
    "written writing listening viewing watching learning study working sharing eu us uk usa cm mm km kg inch mile "
    "metric imperial xs s m l xl xxl am pm red blue green yellow italian mexican chinese japanese indian thai french "
    "english spanish german jazz rock pop classical comedy drama fiction playing detailed workspace sender "
    "ownership timestamp cardio set single"
)
