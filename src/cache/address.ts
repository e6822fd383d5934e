const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;

const OPENS = '(?:^|["*]|[.!?¡¿:] |\\n)';
const NAME = "(?!I\\b)\\p{Lu}[\\p{L}'’-]+(?: \\p{Lu}[\\p{L}'’-]*)?";
const ENDS = '(?=\\**(?:[,.!?:;"\\n]| [—–-]|[—–]| \\p{Extended_Pictographic}|$))';
const GREETING =
  anyOf(`hi hello hey hiya howdy greetings morning afternoon evening welcome welcome_back thanks thank_you
  sorry sure sure_thing okay ok cheers bye goodbye good_luck question no_problem no_worries hallo moin servus danke bonjour
  salut merci hola gracias ciao salve grazie olá oi obrigad[oa] hoi привет здравствуйте`);
const TITLE =
  anyOf(`sir madam ma['’]am mister mrs? dear buddy mate pal dude bro my_friend young_(?:man|lady) monsieur madame
  mademoiselle señor(?:a|ita)? senhora? signor[ae]? herrn? frau liebe[r]? geehrte[r]? meneer mevrouw господин госпожа уважаем\\p{L}+`);
const NO_NAME = anyOf('there all everyone again back so too for and to');
/** Words that open a sentence before a comma, and are no name. */
const CONNECTIVE =
  anyOf(`yes no sure okay ok well so now then next first second third last however also otherwise instead
  afterwards? meanwhile therefore still again here there today overall plus sorry thanks hi hello hey great right \\p{L}{4,}ly`);

const CASELESS = new RegExp(
  [
    `(?<!\\p{L})${TITLE}(?!\\p{L})`,
    `${OPENS}(?:good )?(?:hi|hello|hey),? (?!${NO_NAME}\\b)\\p{L}+${ENDS}`,
    'さん|様|先生|女士|小姐|님|씨',
  ].join('|'),
  'iu',
);
const AFTER_TITLE = /\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof)\.? \p{Lu}/u;
const SET_OFF = new RegExp(`(?:${OPENS}\\p{L}+|(?<!\\p{L})\\p{Ll}+), \\**${NAME}${ENDS}`, 'u');
const BEFORE_NAME = new RegExp(`(?<!\\p{L})(\\p{L}+ )?(\\p{L}+) \\**${NAME}${ENDS}`, 'gu');
const OPENING_NAME = new RegExp(`${OPENS}(${NAME})\\**(?:,| [—–])`, 'gu');
const GREETS = new RegExp(`(?:^| )${GREETING}$`, 'iu');
const CONNECTS = new RegExp(`^${CONNECTIVE}$`, 'iu');

/** Whether an answer speaks to somebody by a name or a title. It errs towards yes, which only costs a hit. */
export function addressesSomebody(answer: string): boolean {
  return (
    [CASELESS, AFTER_TITLE, SET_OFF].some((pattern) => pattern.test(answer)) ||
    [...answer.matchAll(BEFORE_NAME)].some(([, first = '', second]) => GREETS.test(first + second)) ||
    [...answer.matchAll(OPENING_NAME)].some(([, word = '']) => !CONNECTS.test(word))
  );
}
