<?php

return [
    'name' => env('APP_NAME'),
    'env' => env('APP_ENV'),
    'timezone' => env('APP_TIMEZONE', 'UTC'),
    'billing_key' => env('BILLING_KEY'),
    'aliases' => [
        'Event' => Illuminate\Support\Facades\Event::class,
        'Log' => Illuminate\Support\Facades\Log::class,
    ],
    'providers' => [
        Illuminate\Bus\BusServiceProvider::class,
        Illuminate\Cache\CacheServiceProvider::class,
        Illuminate\Database\DatabaseServiceProvider::class,
        Illuminate\Filesystem\FilesystemServiceProvider::class,
        Illuminate\Foundation\Providers\ConsoleSupportServiceProvider::class,
        Illuminate\Foundation\Providers\FoundationServiceProvider::class,
        Illuminate\Pipeline\PipelineServiceProvider::class,
        Illuminate\Queue\QueueServiceProvider::class,
        Illuminate\Redis\RedisServiceProvider::class,
        App\Providers\AppServiceProvider::class,
    ],
];
