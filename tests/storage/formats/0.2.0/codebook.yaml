# A Narriva codebook. Edit it, then add --codebook to any command that reads this survey.
# Whatever you delete is inferred again. For each column:
#   use        question, attribute (for subgroups only), id, weight or excluded
#   text       the wording; ${NAME} stands for each respondent's value in the column NAME
#   options    in scale order, with `ordered: false` if they are no scale
#   recode     {Agree: Yes, Strongly agree: Yes, Neutral: null} merges or renames options; null drops those answers
#   domain     behaviour, attitude or demographic; demographics stay out of personas
#   sensitive  a topic, or null; sensitive questions go to a remote model only with --sensitive
#   context    {recipient: a bank, condition: "${Group}"}
#   follows    the columns that decided whether this one was asked
#   passes     the right answer, if this is an attention check

# Row filters, such as {Finished: [True]}: keep only, or drop, the rows with one of these values.
keep_rows: {}
drop_rows: {}

columns:
  # the respondent's id
  id:
    use: id
  # counts: 8, 2, 1
  May a weather app use your contacts to show adverts?:
    use: question
    text: May a weather app use your contacts to show adverts?
    recode: {Allow: Yes, Ask me each time: null, Deny: No}
    options: [Yes, No]
    ordered: false
    domain: behaviour
  # counts: 4, 4, 4
  May a weather app use your location to provide its service?:
    use: excluded
    text: May a weather app use your location to provide its service?
    options:
    - Deny
    - Ask me each time
    - Allow
    ordered: false
    domain: behaviour
  # counts: 4, 4, 3
  May an online shop use your location to provide its service?:
    use: question
    text: May an online shop use your location to provide its service?
    options:
    - Ask me each time
    - Deny
    - Allow
    ordered: false
    domain: behaviour
  # counts: 3, 6
  May your doctor use your location to provide its service?:
    use: question
    text: May your doctor use your location to provide its service?
    options:
    - Ask me each time
    - Allow
    ordered: false
    domain: behaviour
  # counts: 6, 3
  May your employer use your location to provide its service?:
    use: question
    text: May your employer use your location to provide its service?
    options:
    - Deny
    - Ask me each time
    ordered: false
    domain: behaviour
