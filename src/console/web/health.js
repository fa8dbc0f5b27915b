// The words for a host's health, which the gate has judged.
import { badge, duration } from './parts.js';

/** The worst first. @type {Record<string, string>} */
export const HEALTH = {
  UNREACHABLE: 'unreachable', CRIT: 'critical', WARN: 'warning', STALE: 'no recent check', UNKNOWN: 'partly checked', UNCHECKED: 'not checked', OK: 'healthy',
};

/** @param {string} health */
export const healthBadge = (health) => badge(health, HEALTH[health.toUpperCase()]);

/** @param {Schedule} schedule */
export const scheduleText = ({ monitored, every_ms }) => (monitored ? `Checked every ${duration(every_ms)}` : 'The monitor is off');

/**
 * @param {Measure} measure
 * @param {number | undefined} value
 */
export const reading = (measure, value) => (value === undefined ? '–' : measure === 'load' ? value.toFixed(2) : `${Math.round(value)}%`);

/**
 * The monitor's last figures, unless they are too old to pass for the present ones.
 * @param {HostBasics} host
 * @param {Schedule} schedule
 */
export const figuresNow = ({ latest }, { now, every_ms }) => (latest && now - latest.time <= every_ms * 2 + 120_000 ? latest : undefined);
