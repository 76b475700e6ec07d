import {
  getProviderConfig,
  ModelRouterLanguageModel,
  ModelsDevGateway,
  modelSupportsAttachments,
} from "@mastra/core/llm";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { priceFor } from "../prices.ts";
import type { Price } from "../types.ts";

/** Where a spec leads. */
export type Route = {
  spec: string;
  model: ModelRouterLanguageModel;
  /** The provider's id in Mastra's router, or `server` for the one at WORKERWRIGHT_BASE_URL. */
  provider: string;
  url?: string;
  /** The setting that holds the key. */
  keyName: string;
  price?: Price;
  /** Mastra's list of models says that it takes no pictures. */
  isBlind?: boolean;
};

export const SERVER = "server";

export function routeFor(spec: string, settings: Settings): Route {
  const url = settings.env.WORKERWRIGHT_BASE_URL?.trim();
  return url ? serverRoute(spec, url, settings) : providerRoute(spec, settings);
}

function serverRoute(spec: string, written: string, settings: Settings): Route {
  const parsed = URL.parse(written);
  if (!parsed || !["http:", "https:"].includes(parsed.protocol) || parsed.username || parsed.password) {
    throw new FactoryError("unavailable", {
      code: "base_url_invalid",
      message: "WORKERWRIGHT_BASE_URL must start with http:// or https:// and hold no user name or password.",
      hint: "Set it to an address such as http://127.0.0.1:8080/v1, put any key in WORKERWRIGHT_API_KEY, then resume.",
    });
  }
  const url = written.replace(/(\/chat\/completions)?\/*$/, "");
  const name = spec.replace(/^(local|openai|ollama)\//, "");
  const apiKey = settings.env.WORKERWRIGHT_API_KEY?.trim();
  return {
    spec,
    model: new ModelRouterLanguageModel({ providerId: SERVER, modelId: name, url, apiKey }),
    provider: SERVER,
    url,
    keyName: "WORKERWRIGHT_API_KEY",
    price: priceFor(settings, spec, { model: name, providerApiUrl: url }),
  };
}

function providerRoute(spec: string, settings: Settings): Route {
  const [provider = "", ...rest] = spec.split("/");
  const name = rest.join("/");
  const config = getProviderConfig(provider);
  if (!config?.apiKeyEnvVar) {
    throw new FactoryError("unavailable", {
      code: "provider_unknown",
      message: `The model ${spec} names no provider that Mastra's router knows.`,
      hint: "Resume with --model PROVIDER/MODEL, such as openai/…, anthropic/… or google/…. For Ollama, llama.cpp or another OpenAI-compatible server, set WORKERWRIGHT_BASE_URL.",
    });
  }
  const keyNames = [config.apiKeyEnvVar, ...(provider === "google" ? ["GEMINI_API_KEY"] : [])].flat();
  const keyName = keyNames.find((candidate) => settings.env[candidate]?.trim());
  if (!keyName) {
    throw new FactoryError("unavailable", {
      code: "model_key_missing",
      message: `The model ${spec} needs a key, and ${keyNames[0]} is not set.`,
      hint: `Set ${keyNames.join(" or ")} in the environment or in .env, then resume. With no key, resume with --model relay.`,
    });
  }
  const gateway = new SettingsGateway({ [provider]: config }, settings.env);
  const routed = config.gateway === gateway.id;
  const apiKey = routed ? settings.env[keyName]?.trim() : undefined;
  return {
    spec,
    model: new ModelRouterLanguageModel({ id: `${provider}/${name}`, apiKey }, routed ? [gateway] : []),
    provider,
    url: routed ? gateway.buildUrl(spec) : undefined,
    keyName,
    price: priceFor(settings, spec, { model: name, providerId: provider }),
    isBlind: modelSupportsAttachments(spec) === false,
  };
}

/** Mastra's own gateway reads only `process.env`, which lacks what `.env` sets: a base URL, an account id. */
class SettingsGateway extends ModelsDevGateway {
  readonly #env: Settings["env"];

  constructor(providers: ConstructorParameters<typeof ModelsDevGateway>[0], env: Settings["env"]) {
    super(providers);
    this.#env = env;
  }

  override buildUrl(routerId: string): string | undefined {
    try {
      return super.buildUrl(routerId, this.#env);
    } catch (error) {
      throw new FactoryError("unavailable", {
        code: "model_setting_missing",
        message: `The model ${routerId} cannot be reached: ${messageOf(error)}.`,
        hint: "Set it in the environment or in .env, then resume.",
      });
    }
  }
}
