import { wordSet } from '../../gate/grammar.js';
import type { Reading } from '../../gate/term.js';

const LOOKING = '(?:see|view|check|know|ask|find out|look (?:up|at))';
const OPENING = String.raw`(?<=^|[.,;:?!\n])\s?(?:(?:hi|hello|hey|please) )*`;
/** Ways to ask in which the speaker is no part of the question. "Which reports can I see?" is none. */
const POLITE = new RegExp(
  [
    `${OPENING}(?:can|could|may) (?:i|we) (?:please )?(?:${LOOKING}|(?:get|have) the)\\b`,
    `${OPENING}(?:i|we)(?:['’]d like| would like| want| need) (?:to ${LOOKING}|the)\\b`,
    String.raw`\b(?:show|give|tell|get|find|fetch|let|help) (?:me|us)\b`,
  ].join('|'),
  'gi',
);

/** A short goal in another language can pass for English, so the commonest languages' words are here too. */
const FIRST_PERSON = wordSet(`
  i im ive me my mine myself we us our ours ourselves
  yo mi mis mí mío mía míos mías conmigo nos nosotros nuestro nuestra nuestros nuestras tengo debo puedo
  eu meu meus minha minhas mim nós nosso nossa nossos nossas tenho devo posso
  je moi mon ma mes nous notre io mio mia miei mie noi nostro nostra nostri nostre
  ich mich mir mein meine meinen meinem meiner meines wir uns unser unsere unseren unserem unserer
  ik mij mijn wij ons onze jag jeg mig mitt mina mój moja moje moich mnie benim saya aku tôi`);
const OTHER_SCRIPT = /(?!\p{sc=Latin})\p{L}/u;

/** Whether a goal may mean another thing from each speaker. One that cannot be read may: "¿Cuánto debo?" has no "I". */
export function mayBeAboutSpeaker({ text, surfaceOnly }: Reading): boolean {
  if (surfaceOnly || OTHER_SCRIPT.test(text)) return true;
  const words =
    text
      .replace(/[ \t]+/g, ' ')
      .replace(POLITE, ' ')
      .match(/[\p{L}\p{N}_]+(?:-\p{L}+-\d\w*)?/gu) ?? [];
  const shouted = text === text.toUpperCase();
  return words.some((word) => FIRST_PERSON.has(word.toLowerCase()) && (shouted || word !== 'US'));
}
