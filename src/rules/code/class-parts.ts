import type { AnyNode, ClassBody } from "acorn";
import { full } from "acorn-walk";
import { classRefsOf } from "../../bindings/durable-object.ts";
import { type Binding, splitExportRef } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Files } from "../../domain/spec.ts";
import { parseScript } from "./syntax.ts";

/** A public method, and whether it calls the one that it overrides. */
type Method = { name: string; ref: string; callsSuper: boolean };

/** In the order of the source. */
function descendants(node: AnyNode): AnyNode[] {
  const found: AnyNode[] = [];
  full(node, (each) => found.push(each));
  return found.sort((a, b) => a.start - b.start);
}

const nameOf = (node: AnyNode | null | undefined): string | undefined =>
  node?.type === "Identifier" ? node.name : undefined;

function methodsOf(ref: string, files: Files): Method[] {
  const { file, name } = splitExportRef(ref);
  const parsed = parseScript({ source: files[file] ?? "", line: 1 });
  if ("error" in parsed) return [];
  const declaration = descendants(parsed.program).find((node) => "id" in node && nameOf(node.id) === name);
  const body = declaration && descendants(declaration).find((node): node is ClassBody => node.type === "ClassBody");
  return (body?.body ?? []).flatMap((member) => {
    if (member.type !== "MethodDefinition" || member.kind !== "method" || member.static || member.computed) return [];
    const method = nameOf(member.key);
    const callsSuper = descendants(member).some(
      (node) => node.type === "MemberExpression" && node.object.type === "Super" && nameOf(node.property) === method,
    );
    return method ? [{ name: method, ref, callsSuper }] : [];
  });
}

/** Tasks write their parts without seeing each other's, and the later of two methods of one name hides the earlier. */
export function hiddenMethods(binding: Binding, files: Files): Finding[] {
  if (!binding.parts?.length) return [];
  const methods = classRefsOf(binding).flatMap((ref) => methodsOf(ref, files));
  return methods.flatMap(({ name, ref, callsSuper }): Finding[] => {
    const first = methods.find((method) => method.name === name);
    if (callsSuper || first?.ref === ref) return [];
    return [
      {
        code: "method_hidden",
        message: `${name}() in ${ref} hides the one in ${first?.ref}.`,
        hint: `Give it another name. If both must run, as with alarm(), call super.${name}(…) in yours.`,
        file: splitExportRef(ref).file,
      },
    ];
  });
}
