/** Each row is a unit's name and its other spellings. Those after the bar are units only next to a number. */
const UNITS = `
  percent pct % | pc
  dollar USD usd | $ buck bucks
  euro EUR eur | €
  sterling GBP gbp | £ quid
  yen | ¥
  rupee | ₹
  millisecond msec | ms
  second sec secs | s
  minute mins | min
  hour hr hrs | h
  week wk wks
  year yr yrs
  millimeter millimetre mm
  centimeter centimetre cm
  meter metre | m
  kilometer kilometre km kms
  inch inches
  foot feet ft
  yard yd yds
  mile | mi
  microgram mcg µg μg
  milligram mg
  gram gramme | g
  kilogram kilo kilos kg kgs
  ounce oz
  pound lb lbs
  milliliter millilitre ml mL
  liter litre | l L
  teaspoon tsp
  tablespoon tbsp
  gallon | gal
  celsius centigrade °C ℃ | C
  fahrenheit °F ℉ | F
  degree | °
  kilobyte kB KB
  megabyte MB
  gigabyte GB
  terabyte TB
  kilobit Kb kbit
  megabit Mb Mbit
  gigabit Gb Gbit
  volt | V
  watt | W
  kilowatt kW
  day
  month
  cup
  pint
  quart
  ton
  acre
  cent
  calorie
  oclock | o'clock
  ante-meridiem | am AM a.m a.m. A.M A.M.
  post-meridiem | pm PM p.m p.m. P.M P.M.`;

const anywhere = new Map<string, string>();
const besideNumber = new Map<string, string>();
for (const row of UNITS.trim().split('\n')) {
  const [plain = [], short = []] = row.split('|').map((half) => half.trim().split(' '));
  const name = plain[0] ?? '';
  for (const spelling of plain) anywhere.set(spelling, name);
  for (const spelling of short) besideNumber.set(spelling, name);
}

/** Symbols are case-sensitive (MB, Mb); a spelled-out name may come in any case or number, so pass its lemma. */
export function unitNamed(spelling: string, nextToNumber: boolean, lemma = ''): string | undefined {
  const named = lemma.length > 2 ? anywhere.get(lemma) : undefined;
  return anywhere.get(spelling) ?? named ?? (nextToNumber ? besideNumber.get(spelling) : undefined);
}
