/** What a term does in its text. */
export type Role =
  | 'word'
  | 'name'
  | 'number'
  | 'unit'
  | 'literal'
  | 'time'
  | 'negation'
  | 'ask'
  | 'modal'
  | 'scope'
  | 'link'
  | 'join'
  | 'person'
  | 'filler'
  | 'courtesy';

/**
 * English's closed word classes and set phrases. Each line is a key and, after a colon, the other ways to say it.
 * `a|b` is either word, and a final `?` makes a word optional.
 */
export const CLOSED_CLASSES: Partial<Record<Role, string>> = {
  ask: `
    what: which, what exactly
    how: how exactly, how to, how do|can|should|would|could|might i|we, how do|can|would you, how does|can|would one
    how: how i|we can, how do i go about, what is the|a way|process|procedure to|for|of, steps to|for, way to
    how: what are the steps to|for, instructions for|on|to, what do i need|have to do to, what should|can i do to
    how: what is the|a best|good|right|proper|correct way to|of, what are some|the? ways to, the? best way to, ways to
    how much:
    how many:
    how long: for how long, how much time
    how often: how frequently
    why: how come, for what reason
    when: at what point
    where: whereabouts
    who: whom, which person
    whose:
    whether:
    explain: describe, tell me about, explain to me
    give: give|show|get|tell|find me, give|show us, i need|want, i would like, can|could|may i get|have`,
  negation: `
    not: no, non, without, with no
    never:
    none:
    nothing:
    nobody: no one
    neither:
    nor:
    no longer:`,
  modal: `
    can: could, is|are|am able to, is it possible to, is there a|any way to
    may:
    might:
    must: have|has|need|needs to, have got to
    should: ought to
    will: shall, is|are|am going to
    would:`,
  scope: `
    all: every, all of
    each:
    both:
    any:
    some:
    only: solely, exclusively
    except: excluding, apart from, other than, except for
    most:
    least:
    more:
    less: fewer
    few:
    a few:
    a little:
    many:
    much:
    too:
    enough:
    again:
    almost: nearly
    always:
    ever:
    sometimes: occasionally
    also: as well
    other: another
    else:
    same:
    at least:
    at most:
    this: these
    that: those`,
  link: `
    of:
    for:
    to:
    from:
    in: inside
    into: onto
    on: upon
    at:
    by:
    with:
    using: via, by using
    about: regarding, concerning
    as:
    per:
    than:
    like:
    over: above, more|greater than
    under: below, beneath, less|fewer than
    between:
    among: amongst
    through:
    across:
    around:
    near: close to
    against:
    within:
    outside: outside of
    out: out of
    off:
    up:
    down:
    towards: toward
    instead of: in place of, rather than
    before: prior to, earlier than
    after: later than
    during:
    since:
    until: till`,
  join: `
    and: &, as well as
    or:
    but:
    versus: vs, compared to|with
    if:
    unless:
    because:
    while: whilst
    although:
    so:
    then:`,
  person: `
    i: me, myself
    my: mine
    we: us, ourselves
    our: ours
    you: u, yourself
    your: yours
    he: him, himself
    his:
    she: herself
    her: hers
    they: them, themselves
    their: theirs
    someone: somebody`,
  time: `
    today:
    tonight:
    tomorrow:
    yesterday:
    now: right now, currently, at the moment
    ago:
    already:
    weekend:
    morning:
    afternoon:
    evening:
    night:
    noon: midday
    midnight:
    summer:
    autumn:
    winter:
    daily:
    weekly:
    monthly:
    quarterly:
    yearly: annual, annually`,
  filler: `
    a: an
    the: teh
    be: is, are, am, was, were, been, being
    it: its
    there:`,
};

/** Dropped only at the edge of a clause: "hello" is no greeting in "print hello world". */
export const COURTESIES = {
  opening: `
    hi|hello|hey|hiya|greetings there?, good morning|afternoon|evening, ok, okay, um, please|pls|plz, kindly, excuse me,
    sorry to bother you, i? hope you are doing? well, quick question, i have a quick? question, just wondering|curious,
    thanks, thank you, can|could|would you please|kindly|possibly?, will you please|kindly, would you mind, help me,
    would you be able to,
    i would be grateful if you could, i would appreciate it if you could, i was|am? just? wondering if you could,
    i would like you to, i want|need you to, bitte, hallo, hola, bonjour, ciao, olá, por favor, пожалуйста,
    подскажите, привет, здравствуйте, 你好, 您好, 请问, こんにちは, すみません, 안녕하세요`,
  beforeQuestion: `
    tell|telling|show me, do you know, do you happen to know, does anyone know, let me know, explain to? me?, any idea,
    i would like|love to know, i want|need to know, i was|am? just? wondering, i wonder, may|can|could i ask|know,
    i do not know|understand, i am? not sure, i have no idea, i am? curious, i would like to understand, remind me,
    help me understand, walk|talk me through, teach me`,
  closing: `
    please|pls|plz, thanks|thx|ty|cheers, many thanks, thanks a lot, thanks|thx in advance, thank you in advance,
    thank you, thanks|thank you? so|very much, much appreciated, i? appreciate it, if you do not mind, bitte, danke,
    por favor, gracias, merci, svp, s'il vous|te plaît|plait, per favore, grazie, obrigado|obrigada, пожалуйста,
    спасибо, 谢谢, 감사합니다`,
};

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

export const MONTHS = wordSet(`
  january february march april may june july august september october november december`);

export const WEEKDAYS = wordSet('monday tuesday wednesday thursday friday saturday sunday');

/** Verbs and adverbs that negate what follows them. */
export const NEGATING = wordSet(`
  avoid prevent stop skip exclude omit ignore refuse fail forbid prohibit ban block deny cancel quit undo lack cease
  unable hardly barely rarely seldom`);

/** Requests about the wording itself, where no synonym, typo or inflection is harmless. */
export const ABOUT_WORDING = wordSet(`
  translate translation spell spelled spelt spelling misspell misspelled proofread grammar grammatical grammatically
  punctuation punctuate capitalize capitalization rephrase reword rewrite paraphrase rhyme synonym antonym anagram
  palindrome plural singular conjugate tense syllable vowel consonant letters pronounce pronunciation etymology
  verbatim typo word say transliterate uppercase lowercase`);

/** Words that make the order of a list matter. */
export const SEQUENCING = wordSet(`
  then respectively order sequence former latter ratio divide subtract concatenate sort priority 1th`);

/** Nouns that a letter can label, as in "vitamin a". */
export const LABELLED = wordSet(`
  type class grade group option plan series section column row gate team point side part model size schedule form
  vitamin hepatitis influenza flu factor zone terminal block appendix exhibit tier level set matrix letter note`);

/** Nouns that show the word before them to be a name in a program, as in "the remove method". */
export const NAMING = wordSet(`
  keyword function method command operator statement clause column table field variable flag attribute property tag
  parameter class module package branch endpoint namespace bucket button tab menu key hook`);

/** Programs whose names are also words. What follows one may be its subcommand. */
export const PROGRAMS = wordSet('git docker helm terraform yarn cargo pip apt brew gem compose vault sudo');

/** Questions about a term, where a near synonym is another term. */
export const DEFINING = wordSet('mean meaning define definition difference differ versus term');

/** Every phrase that a pattern of this file stands for. */
export function expand(patterns: string): string[] {
  return patterns.split(',').flatMap((pattern) =>
    pattern
      .trim()
      .split(/\s+/)
      .reduce<string[]>(
        (heads, slot) => {
          const words = slot.replace(/\?$/, '|').split('|');
          return heads.flatMap((head) => words.map((word) => `${head} ${word}`.trim()));
        },
        [''],
      )
      .filter(Boolean),
  );
}
