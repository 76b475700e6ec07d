import * as lucide from "lucide";

/** Each is named, so that the bundle holds these and not all of Lucide. */
const ICONS = {
  "arrow-down": lucide.ArrowDown,
  "arrow-left": lucide.ArrowLeft,
  "arrow-right": lucide.ArrowRight,
  "arrow-up": lucide.ArrowUp,
  bell: lucide.Bell,
  bookmark: lucide.Bookmark,
  calendar: lucide.Calendar,
  camera: lucide.Camera,
  "chart-column": lucide.ChartColumn,
  check: lucide.Check,
  "chevron-down": lucide.ChevronDown,
  "chevron-left": lucide.ChevronLeft,
  "chevron-right": lucide.ChevronRight,
  "chevron-up": lucide.ChevronUp,
  "circle-alert": lucide.CircleAlert,
  clock: lucide.Clock,
  copy: lucide.Copy,
  "credit-card": lucide.CreditCard,
  download: lucide.Download,
  ellipsis: lucide.Ellipsis,
  "external-link": lucide.ExternalLink,
  eye: lucide.Eye,
  file: lucide.File,
  folder: lucide.Folder,
  funnel: lucide.Funnel,
  globe: lucide.Globe,
  heart: lucide.Heart,
  house: lucide.House,
  image: lucide.Image,
  inbox: lucide.Inbox,
  info: lucide.Info,
  link: lucide.Link,
  list: lucide.List,
  lock: lucide.Lock,
  "log-out": lucide.LogOut,
  mail: lucide.Mail,
  "map-pin": lucide.MapPin,
  menu: lucide.Menu,
  "message-circle": lucide.MessageCircle,
  minus: lucide.Minus,
  pause: lucide.Pause,
  pencil: lucide.Pencil,
  phone: lucide.Phone,
  play: lucide.Play,
  plus: lucide.Plus,
  printer: lucide.Printer,
  "refresh-cw": lucide.RefreshCw,
  search: lucide.Search,
  send: lucide.Send,
  settings: lucide.Settings,
  share: lucide.Share2,
  "shopping-cart": lucide.ShoppingCart,
  star: lucide.Star,
  tag: lucide.Tag,
  trash: lucide.Trash,
  "thumbs-up": lucide.ThumbsUp,
  upload: lucide.Upload,
  user: lucide.User,
  users: lucide.Users,
  x: lucide.X,
};

export const ICON_NAMES = Object.keys(ICONS);

/** An `<svg>` in the size and colour of the text around it. Screen readers skip it, so keep a label beside it. */
export function icon(name) {
  if (!Object.hasOwn(ICONS, name)) throw new Error(`There is no icon ${name}. Use one of: ${ICON_NAMES.join(", ")}.`);
  const style = "flex: none; vertical-align: -0.2em";
  return lucide.createElement(ICONS[name], { width: "1.15em", height: "1.15em", "aria-hidden": "true", style });
}

/** Replaces each `<i data-icon="name">` under `root` with its icon. */
export function showIcons(root = document) {
  for (const marker of root.querySelectorAll("i[data-icon]")) marker.replaceWith(icon(marker.dataset.icon));
}
