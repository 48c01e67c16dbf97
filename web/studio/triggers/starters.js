// Triggers to start from, each with a made-up sample that has the service's field names.

import { newSecret } from "./signature.js";

/** @import { Settings } from './library.js' */

/**
 * @typedef {object} Starter
 * @property {string} title
 * @property {string} name
 * @property {string} hint
 * @property {string} sample
 * @property {Partial<Settings>} settings
 * @property {string} [signer] The service whose signature it checks.
 */

/** @param {string} effect @param {Record<string, any>} [setup] */
const once = (effect, setup) => ({ type: "spawn", effect, ...setup, schedule: { cycles: 1 } });
const CONFETTI = once("confetti", { position: [0, -6], scale: 1.6 });

/** @param {string} type @param {Record<string, any>} event */
function fromTwitch(type, event) {
  return JSON.stringify({ subscription: { type }, event: { ...event, broadcaster_user_name: "YourChannel" } });
}

/** @type {Starter} */
export const FOLLOW = {
  title: "Twitch follow",
  name: "follow",
  hint: "Spells each follower’s name, one after another.",
  signer: "twitch",
  sample: fromTwitch("channel.follow", { user_name: "NightOwl", user_login: "nightowl" }),
  settings: { command: once("name"), params: { text: { from: "/event/user_name", default: "Someone" } }, queue: true },
};

/** @type {Starter[]} */
export const STARTERS = [
  FOLLOW,
  {
    title: "Twitch cheer",
    name: "cheer",
    hint: "Throws confetti, five pieces for each bit.",
    signer: "twitch",
    sample: fromTwitch("channel.cheer", {
      user_name: "NightOwl",
      bits: 100,
      message: "Well played",
      is_anonymous: false,
    }),
    settings: {
      command: CONFETTI,
      params: { count: { from: "/event/bits", times: 5, min: 50, max: 5000 } },
      queue: true,
    },
  },
  {
    title: "Twitch emote rain",
    name: "emotes",
    hint: "Rains the emotes of each chat message that has any.",
    signer: "twitch",
    sample: fromTwitch("channel.chat.message", {
      chatter_user_name: "NightOwl",
      message: {
        text: "Nice one Kappa",
        fragments: [
          { type: "text", text: "Nice one ", emote: null },
          { type: "emote", text: "Kappa", emote: { id: "25" } },
        ],
      },
    }),
    settings: {
      command: once("emotes"),
      params: {
        pictures: {
          from: "/event/message/fragments/*/emote/id",
          format: "https://static-cdn.jtvnw.net/emoticons/v2/{}/default/dark/3.0",
          origins: ["https://static-cdn.jtvnw.net"],
        },
      },
      when: [{ from: "/event/message/fragments/*/emote/id" }],
      cooldown: 0,
    },
  },
  {
    title: "Ko-fi donation",
    name: "donation",
    hint: "Thanks each donor by name, one after another, unless the donation is private.",
    sample: `data=${encodeURIComponent(
      JSON.stringify({
        type: "Donation",
        from_name: "Robin",
        amount: "5.00",
        currency: "USD",
        message: "For the tea",
        is_public: true,
      }),
    )}`,
    settings: {
      command: once("name"),
      params: { text: { from: "/data/from_name", format: "Thanks, {}!", default: "Thank you!" } },
      when: [{ from: "/data/is_public", is: true }],
      queue: true,
    },
  },
  {
    title: "GitHub star",
    name: "star",
    hint: "Spells the name of whoever stars your repository.",
    signer: "github",
    sample: JSON.stringify({
      action: "created",
      sender: { login: "night-owl" },
      repository: { full_name: "you/project", stargazers_count: 128 },
    }),
    settings: {
      command: once("name"),
      params: { text: { from: "/sender/login" } },
      when: [{ from: "/action", is: "created" }],
      queue: true,
    },
  },
  {
    title: "Stream Deck button",
    name: "button",
    hint: "Throws confetti whenever its address is opened.",
    sample: "",
    settings: { command: CONFETTI, allow_get: true },
  },
  {
    title: "Something else",
    name: "alert",
    hint: "Plays an effect at each call. You choose the rest.",
    sample: "",
    settings: { command: once("confetti") },
  },
];

/** @param {Starter} starter @returns {Settings} */
export function settingsFrom({ settings, signer }) {
  const signature = signer ? { type: signer, secret: newSecret() } : null;
  return { command: {}, params: {}, when: [], ...settings, signature };
}
